RATES = {"standard": 20, "books": 7}


def vat(cents, kind):
    return (cents * RATES[kind] + 50) // 100
