def vat(cents):
    return (cents * 20 + 50) // 100
