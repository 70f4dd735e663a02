RATES = {"standard": 20, "books": 7}


def vat(cents, kind="standard"):
    return (cents * RATES[kind] + 50) // 100
