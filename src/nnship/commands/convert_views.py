"""The result of convert, drawn for the terminal."""

from nnship.commands.console import table, tell
from nnship.results.conversion import ConvertResult, QuantizingCost
from nnship.text import amount, short_name

_LAYERS_SHOWN = 5


def draw_conversion(result: ConvertResult) -> None:
    tell(f"wrote {result['out']}: {result['bytes'] / 2**20:.1f} MB, from {result['original_bytes'] / 2**20:.1f} MB")
    for side, tensors in (("input", result["inputs"]), ("output", result["outputs"])):
        for each in tensors:
            now = each["after"]
            tell(f"{side} '{now['name']}' {now['type']} {now['shape']}: {each['change'] or 'unchanged'}")
    tell("names and order: unchanged")
    for output in result["errors"]:
        error, limit = (amount(value, output["unit"]) for value in (output["error"], output["tolerance"]))
        tell(f"in float, '{output['name']}' is {error} from {result['reference']} (tolerance {limit})")
    if result["quantized"]:
        _draw_cost(result["quantized"])
    for warning in result["warnings"]:
        tell(f"warning: {warning}")


def _draw_cost(cost: QuantizingCost) -> None:
    tell(f"what {cost['type']} cost, on {cost['inputs']} input{'s' if cost['inputs'] > 1 else ''}:")
    if cost["agreement"]:
        tell(f"  {cost['agreement']['text']}")
    if accuracy := cost["accuracy"]:
        tell(f"  accuracy: {accuracy['after']:.1%} of {accuracy['inputs']}, from {accuracy['before']:.1%}")
    for each in cost["quality"]:
        after, before = ("unknown" if it is None else f"{it:.1%}" for it in (each["device"], each["reference"]))
        tell(f"  {each['measure']}: {after}, from {before}")
    for output in cost["outputs"]:
        noise = "no noise" if output["snr_db"] is None else f"signal to noise {output['snr_db']:.1f} dB"
        tell(f"  output '{output['name']}': up to {amount(output['error'], 'absolute')} away; {noise}")
    rows = [
        (each["operator"], short_name(each["name"]), each["type"], f"{each['snr_db'] or 0:.1f}")
        for each in cost["layers"][:_LAYERS_SHOWN]
    ]
    if rows:
        table(("#", "layers that lose most", "type", "signal to noise, dB"), rows, right=["#", "signal to noise, dB"])
