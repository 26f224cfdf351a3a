"""Formula text to typed expressions, and the parameters that formulas and settings refer to."""

from headrace.formula.parameters import Parameters
from headrace.formula.parser import FormulaError, parse_formula

__all__ = ["FormulaError", "Parameters", "parse_formula"]
