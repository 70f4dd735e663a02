from unittest import TestCase

from vat import vat


class Books(TestCase):
    def test_reduced_rate(self):
        self.assertEqual(vat(1000, "books"), 70)
