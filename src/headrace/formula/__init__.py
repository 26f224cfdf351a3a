"""Formula text to typed expressions, and the parameters that formulas and settings refer to."""

from headrace.formula.parameters import Parameters
from headrace.formula.parser import parse_formula, syntax_error
from headrace.formula.tokens import FormulaError

__all__ = ["FormulaError", "Parameters", "parse_formula", "syntax_error"]
