"""Runs a formula on each device, and in NumExpr."""

import numexpr
import numpy as np
import pytest
from driver import Driver, FormulaError
from runner import DEVICES, assert_same

driver = Driver()


def evaluate(formula, on=DEVICES, **values):
    """The result, once each device is seen to give the same bits and work."""
    first = driver.evaluate(formula, values, device=on[0])
    work = driver.work
    for device in on[1:]:
        assert driver.evaluate(formula, values, device=device).tobytes() == first.tobytes(), (formula, device)
        assert driver.work == work, (formula, device)
    return first


def interpret(formula, **values):
    return driver.evaluate(formula, values, device="interp")


def peer(formula, **values):
    with np.errstate(all="ignore"):
        return numexpr.evaluate(formula, values, {})


def agree(formula, on=DEVICES, **values):
    assert_same(evaluate(formula, on, **values), peer(formula, **values), formula)


def refusal(status, formula, out=None, trusted=True, **values):
    with pytest.raises(FormulaError) as caught:
        driver.evaluate(formula, values, out=out, trusted=trusted)
    assert caught.value.status == status, caught.value
    return str(caught.value)
