import json

from headrace.flow.editing_palette import palette
from headrace.nodes import GROUPS, Node, node_types
from headrace.nodes.forms import form_of
from headrace.plan.types import parse_type

NODES = {node.type: node for node in palette().nodes}


def settings(form):
    """Each setting with its siblings, however deep."""
    for field in form.get("properties", {}).values():
        yield field, form["properties"]
        yield from settings(field.get("items", {}))


def test_every_node_is_listed_under_its_group_in_order():
    assert set(NODES) == set(node_types())
    titles = {
        group.title: [node.title for node in NODES.values() if node.group == group.name]
        for group in palette().groups
    }
    assert list(titles) == list(GROUPS.values())
    assert titles["Rows"][:3] == ["Filter", "Sort", "First rows"]
    assert "vlookup" in NODES["join"].keywords


def test_inputs_and_role_come_from_the_plan_method():
    shapes = {type: (node.role, node.inputs, node.variadic) for type, node in NODES.items()}
    assert shapes["read_file"] == ("source", [], False)
    assert shapes["join"] == ("transform", ["left", "right"], False)
    assert shapes["union"] == ("transform", ["first"], True)
    assert shapes["sql"] == ("transform", [], True)
    assert shapes["write_file"] == ("output", ["table"], False)


def test_forms_are_whole_and_their_hints_name_what_exists():
    for form in (*(node.form for node in NODES.values()), palette().contract, palette().parameter):
        assert not any(key in json.dumps(form) for key in ("$ref", "$defs", "anyOf"))
        for field, siblings in settings(form):
            assert field["title"]
            assert field["description"]
            assert "default" in field
            assert set(field.get("x-labels", ())) == set(field.get("enum", ()))
            for other, values in field.get("x-when", {}).items():
                if "enum" in siblings[other]:
                    assert set(values) <= {None, *siblings[other]["enum"]}
                else:
                    kind = {"boolean": bool, "string": str}[siblings[other]["type"]]
                    assert all(isinstance(value, kind | None) for value in values)


def test_hints_sit_on_items_keys_and_values():
    join, cast = (NODES[type].form["properties"] for type in ("join", "cast"))
    assert join["right_on"]["items"] == {"type": "string", "x-widget": "column", "x-input": 1}
    assert join["condition"]["x-widget"] == "formula"
    assert cast["columns"]["x-keys"] == "column"
    assert cast["columns"]["additionalProperties"]["x-widget"] == "type"


def test_choice_comes_before_the_settings_that_depend_on_it():
    for node in NODES.values():
        for field, siblings in settings(node.form):
            place = list(siblings.values()).index(field)
            assert set(field.get("x-when", ())) <= set(list(siblings)[:place])


def test_node_that_says_nothing_of_the_editor_gets_a_form_and_a_summary():
    class TopShare(Node):
        ranked_by: list[str]
        share: int = 10

    assert form_of(TopShare)["properties"]["ranked_by"]["title"] == "Ranked By"
    assert TopShare.read({"ranked_by": "amount", "share": 5}).summary() == "amount, 5"


def test_offered_types_are_types():
    assert [str(parse_type(name)) for name in palette().types] == palette().types
