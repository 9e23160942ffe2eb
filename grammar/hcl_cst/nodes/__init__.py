"""Every kind of node. `tree.Node` has what they share, and `tokens` their leaves."""

from hcl_cst.nodes.expressions import (
    BareKey,
    Binary,
    Call,
    Conditional,
    Expression,
    For,
    GetAttr,
    Index,
    Literal,
    Name,
    Object,
    ObjectItem,
    Parens,
    Splat,
    SplatItem,
    Tuple,
    Unary,
)
from hcl_cst.nodes.structure import Attribute, Block, Body, File, Label
from hcl_cst.nodes.templates import Interpolation, Template, TemplateFor, TemplateIf, Text
from hcl_cst.nodes.tokens import Token
from hcl_cst.nodes.tree import Element, Node

__all__ = [
    "Attribute",
    "BareKey",
    "Binary",
    "Block",
    "Body",
    "Call",
    "Conditional",
    "Element",
    "Expression",
    "File",
    "For",
    "GetAttr",
    "Index",
    "Interpolation",
    "Label",
    "Literal",
    "Name",
    "Node",
    "Object",
    "ObjectItem",
    "Parens",
    "Splat",
    "SplatItem",
    "Template",
    "TemplateFor",
    "TemplateIf",
    "Text",
    "Token",
    "Tuple",
    "Unary",
]
