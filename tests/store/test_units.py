from continuity.durations import show_duration


def test_durations_are_shown_to_the_nearest_unit():
    shown = {-5: "0 s", 60: "1 min", 90: "90 s", 119.9: "2 min", 3599: "1 h", 5400: "90 min", 7199: "2 h"}
    shown |= {86400: "24 h", 8 * 86400: "8 days"}
    assert {seconds: show_duration(seconds) for seconds in shown} == shown
