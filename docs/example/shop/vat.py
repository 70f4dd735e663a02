def vat(cents):
    return cents * 20 // 100
