"""The closed table of formula functions. Each module is one group of the reference page."""

from headrace.plan.functions import conversion, dates, hashing, logic, maths, regex, text
from headrace.plan.functions.table import FUNCTIONS, Function

GROUPS = (logic, text, regex, maths, dates, conversion, hashing)

__all__ = ["FUNCTIONS", "GROUPS", "Function"]
