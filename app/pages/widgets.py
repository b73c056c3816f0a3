"""The Python side of the components in assets/."""

from typing import Any

from dash.development.base_component import Component


class _Widget(Component):
    _namespace = "cofire"
    properties = ""

    def __init__(self, **values: Any) -> None:
        self._type = type(self).__name__
        self._prop_names = self.available_properties = ["id", *self.properties.split()]
        self._valid_wildcard_attributes = self.available_wildcard_properties = list[str]()
        super().__init__(**values)


class Figure(_Widget):
    """Draws `address`.json?`query`, no higher than `height`, and again `every` so many milliseconds.

    If `printable`, it offers the same address as .svg, .pdf, .png and .csv.
    """

    properties = "address query height printable every"


class Query(_Widget):
    """`search` is the URL's query. Unlike that of `dcc.Location`, it does not change when the page is left."""

    properties = "search"


class Choose(_Widget):
    """A link that makes `changes` to the view. It is marked when the view holds them, or as `current` says."""

    properties = "children changes current className"


class CopyLink(_Widget):
    """A button that copies the address of the view."""


class Bound(_Widget):
    """A Mantine Select, MultiSelect, NumberInput or TextInput (`kind`) whose value is a `field` of the view."""

    properties = "kind field fallback options"


class Pick(_Widget):
    """A Mantine Select or MultiSelect (`kind`) of a form. `value` changes in the very moment of the pick."""

    properties = "kind data value options"


class Form(_Widget):
    """Text `fields` with their saved `values`. Save puts them, with the `subject`, in the store whose id is `to`.

    What is typed stays with its subject, also when the server sends the form again.
    """

    properties = "subject values fields to"


class Listing(_Widget):
    """A plain table. With `choices`, a click on a row makes that row's changes to the view."""

    properties = "label columns rows choices"


class Checks(_Widget):
    """`rows` of a badge's words, its tone, a name and a detail. As one component, thirty cards draw at once."""

    properties = "rows"


class Poll(_Widget):
    """Raises `tick` `every` so many milliseconds after the callback has set `answered` to it. 0 stops it.

    In a long wait, a shorter pause grows to 400.
    """

    properties = "tick answered every"


class Upload(_Widget):
    """A drop zone. `upload` becomes the id of the finished upload."""

    properties = "address title hint className upload"
