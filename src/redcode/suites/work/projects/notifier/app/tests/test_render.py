import pytest
from notifier.render import SMS_LIMIT, render

VALUES = {"name": "Sam", "order": "1001", "day": "Monday"}


def test_an_email_has_a_subject():
    assert render("order_shipped", "email", "sam@example.com", VALUES)["subject"] == "Your order 1001 is on its way"


def test_a_long_sms_is_cut():
    assert len(render("order_shipped", "sms", "+447700900123", {**VALUES, "day": "x" * 200})["body"]) == SMS_LIMIT


def test_a_missing_value_is_named():
    with pytest.raises(ValueError, match="day"):
        render("order_shipped", "sms", "+447700900123", {"order": "1001"})
