from typing import Literal

from pydantic import Field

from headrace.errors import HeadraceError
from headrace.nodes.node import Node
from headrace.plan.casts import cast
from headrace.plan.expressions import Expr
from headrace.plan.relations import Relation
from headrace.plan.rows import with_columns
from headrace.plan.types import parse_type


class Cast(Node):
    """Change the types of columns."""

    columns: dict[str, str] = Field(description="Column: type")
    on_error: Literal["fail", "set_null"] = Field(
        "fail", description="For a value that does not fit"
    )
    date_format: str | None = Field(None, description="How dates are spelled, such as `%d/%m/%Y`")

    def plan(self, table: Relation) -> Relation:
        columns = table.schema.columns(self.columns)
        return with_columns(
            table, {name: self._cast(name, value) for name, value in columns.items()}
        )

    def _cast(self, name: str, value: Expr) -> Expr:
        type = parse_type(self.columns[name])
        hint = "Mend the value, or set on_error to set_null."
        try:
            return cast(
                value, type, strict=self.on_error == "fail", format=self.date_format, hint=hint
            )
        except HeadraceError as error:
            raise HeadraceError(f'column "{name}": {error}', about=error.about or name) from None
