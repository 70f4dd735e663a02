from unittest import TestCase

from vat import vat


class Rounding(TestCase):
    def test_to_the_nearest_cent(self):
        self.assertEqual(vat(999), 200)
