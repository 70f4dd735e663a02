from unittest import TestCase

from vat import vat


class Vat(TestCase):
    def test_standard_rate(self):
        self.assertEqual(vat(1000), 200)
