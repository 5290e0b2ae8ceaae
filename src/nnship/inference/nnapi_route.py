"""The route through TF Lite's NNAPI delegate and our runtime. Its runner speaks the parser route's protocol."""

import re

from nnship.inference.parser_route import ParserRoute
from nnship.plan.components import NNAPI_RUNNER


class NnapiRoute(ParserRoute):
    name = "nnapi"
    program = NNAPI_RUNNER
    refusal = re.compile(r"refused by (?:armnn-)?([^:]+): ()(.*)", re.S)
