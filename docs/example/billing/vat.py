def total(prices, rate):
    return round(sum(prices) * rate, 2)
