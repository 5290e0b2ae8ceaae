"""Cases for the recurrent operations, and for IF and WHILE. NumPy gives the right answers."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from nnship.models.model import Array
from nnship.qualify.case import Case, Operand, encode
from nnship.qualify.operations import TYPES
from nnship.qualify.simple_cases import New, makes

_TANH, _LOGISTIC = 4, 6
_BATCHES, _WIDTH, _UNITS = 2, 3, 4
# Takes one step's input and the states, and returns the new states. The first is the output.
Advance = Callable[[Array, Sequence[Array]], list[Array]]


def _logistic(x: Array) -> Array:
    return np.asarray(1 / (1 + np.exp(-x)))


_ACTIVATIONS: dict[int, Any] = {1: lambda x: np.maximum(x, 0), _TANH: np.tanh, _LOGISTIC: _logistic}


def _weights(case: Case, *shape: int, present: bool = True) -> Operand:
    return case.constant(encode(case.random(shape), case.kind)) if present else case.omitted()


def _rnn(case: Case, activation: int) -> tuple[list[Operand], list[Operand], Advance]:
    weights, recurrent, bias = (_weights(case, _UNITS, *rest) for rest in ([_WIDTH], [_UNITS], []))

    def advance(x: Array, states: Sequence[Array]) -> list[Array]:
        return [_ACTIVATIONS[activation](x @ weights.real.T + states[0] @ recurrent.real.T + bias.real)]

    return [weights, recurrent, bias], [case.input((_BATCHES, _UNITS), -1, 1)], advance


class _Lstm:
    """One direction's operands, in NNAPI's order. The gates come as input, forget, cell and output."""

    def __init__(self, case: Case, features: str) -> None:
        coupled, peeps, projects, normal = (word in features for word in ("coupled", "peep", "project", "norm"))
        self.activation = _LOGISTIC if "logistic" in features else _TANH
        self.clips = [0.6, 0.4] if "clip" in features else [0.0, 0.0]
        width, gates = 3 if projects else _UNITS, (not coupled, True, True, True)
        self.weights = [
            *(_weights(case, _UNITS, _WIDTH, present=gate) for gate in gates),
            *(_weights(case, _UNITS, width, present=gate) for gate in gates),
            *(_weights(case, _UNITS, present=peeps and gate) for gate in gates[:3]),
            *(_weights(case, _UNITS, present=gate) for gate in gates),
            _weights(case, width, _UNITS, present=projects),
            _weights(case, width, present=projects),
        ]
        self.norms = [_weights(case, _UNITS, present=normal and gate) for gate in gates]
        self.states = [case.input((_BATCHES, size), -1, 1) for size in (width, _UNITS)]

    def advance(self, x: Array, states: Sequence[Array]) -> list[Array]:
        real, activate = [each.real for each in self.weights], _ACTIVATIONS[self.activation]

        def gate(number: int, cell: Array) -> Array:
            total = x @ real[number].T + states[0] @ real[4 + number].T
            if number != 2 and real[9].size:
                total += real[8 + min(number, 2)] * cell
            if self.norms[1].stored.size:
                total = (total - total.mean(1, keepdims=True)) / total.std(1, keepdims=True) * self.norms[number].real
            return np.asarray(total + real[11 + number])

        cell_clip, output_clip = (clip or np.inf for clip in self.clips)
        kept = _logistic(gate(1, states[1]))
        admitted = _logistic(gate(0, states[1])) if real[0].size else 1 - kept
        cell = np.clip(kept * states[1] + admitted * activate(gate(2, states[1])), -cell_clip, cell_clip)
        output = _logistic(gate(3, cell)) * activate(cell)
        return [np.clip(output @ real[15].T + real[16], -output_clip, output_clip) if real[15].size else output, cell]


def _unrolled(advance: Advance, x: Array, given: Sequence[Operand], time_major: bool) -> list[Array]:
    """The output at each step, and then the last states."""
    states, outputs = [state.real for state in given], []
    for step in x if time_major else x.swapaxes(0, 1):
        states = advance(step, states)
        outputs.append(states[0])
    return [np.stack(outputs, 0 if time_major else 1), *states]


def _sequence(case: Case, time_major: bool) -> Operand:
    return case.input((5, _BATCHES, _WIDTH) if time_major else (_BATCHES, 5, _WIDTH), -1, 1)


_LSTM_FEATURES = ("plain", "peepholes", "coupled, peepholes", "projection, clipped", "normalized", "logistic")


@makes("LSTM")
def _lstm(new: New) -> None:
    for features in _LSTM_FEATURES:
        case = new(features)
        x, lstm = case.input((_BATCHES, _WIDTH), -1, 1), _Lstm(case, features)
        output, cell = lstm.advance(x.real, [state.real for state in lstm.states])
        scratch = np.zeros((_BATCHES, _UNITS * (3 if "coupled" in features else 4)))
        inputs = [x, *lstm.weights, *lstm.states, lstm.activation, *lstm.clips, *lstm.norms]
        case.apply(inputs, *map(case.result, (scratch, output, cell, output)))
        del case.outputs[0]


@makes("UNIDIRECTIONAL_SEQUENCE_LSTM")
def _sequence_lstm(new: New) -> None:
    for number, features in enumerate(_LSTM_FEATURES):
        case, time_major = new(features), number % 2 == 0
        x, lstm = _sequence(case, time_major), _Lstm(case, features)
        results = _unrolled(lstm.advance, x.real, lstm.states, time_major)[: 1 if number == 1 else 3]
        inputs = [x, *lstm.weights, *lstm.states, lstm.activation, *lstm.clips, time_major, *lstm.norms]
        case.apply(inputs, *map(case.result, results))


@makes("BIDIRECTIONAL_SEQUENCE_LSTM")
def _two_way_lstm(new: New) -> None:
    case = new("merged")
    x, one, other = _sequence(case, True), _Lstm(case, "peepholes"), _Lstm(case, "projection")
    forward = _unrolled(one.advance, x.real, one.states, True)[0]
    backward = _unrolled(other.advance, x.real[::-1], other.states, True)[0][::-1]
    inputs = [x, *one.weights, *other.weights, *one.states, *other.states, *[case.omitted()] * 9]
    merged = case.result(np.concatenate([forward, backward], 2))
    case.apply([*inputs, _TANH, 0.0, 0.0, True, True, *one.norms, *other.norms], merged)


@makes("RNN")
def _one_step(new: New) -> None:
    for activation in _ACTIVATIONS:
        case = new(f"activation {activation}")
        x, (weights, states, advance) = case.input((_BATCHES, _WIDTH)), _rnn(case, activation)
        (state,) = advance(x.real, [states[0].real])
        case.apply([x, *weights, *states, activation], case.result(state), case.result(state))


@makes("UNIDIRECTIONAL_SEQUENCE_RNN")
def _sequence_rnn(new: New) -> None:
    case = new("batch major")
    x, (weights, states, advance) = _sequence(case, False), _rnn(case, _TANH)
    case.apply([x, *weights, *states, _TANH, 0], *map(case.result, _unrolled(advance, x.real, states, False)))


@makes("BIDIRECTIONAL_SEQUENCE_RNN")
def _two_way_rnn(new: New) -> None:
    case = new("with an input for each direction")
    x, y, one, other = _sequence(case, True), _sequence(case, True), _rnn(case, _TANH), _rnn(case, _TANH)
    forward = _unrolled(one[2], x.real, one[1], True)[0]
    backward = _unrolled(other[2], y.real[::-1], other[1], True)[0][::-1]
    inputs = [x, *one[0], *one[1], *other[0], *other[1], y, case.omitted(), case.omitted(), _TANH, True, False]
    case.apply(inputs, case.result(forward), case.result(backward))


@makes("SVDF")
def _svdf(new: New) -> None:
    case = new("rank 2")
    x, state = case.input((_BATCHES, _WIDTH)), case.input((_BATCHES, 6 * 5))
    features, times, bias = _weights(case, 6, _WIDTH), _weights(case, 6, 5), _weights(case, 3)
    past = state.real.reshape(_BATCHES, 6, 5)
    past[:, :, -1] = x.real @ features.real.T
    output = np.tanh((past * times.real).reshape(_BATCHES, 3, -1).sum(2) + bias.real)
    shifted = np.pad(past[:, :, 1:], [(0, 0), (0, 0), (0, 1)]).reshape(_BATCHES, -1)
    case.apply([x, features, times, bias, state, 2, _TANH], case.result(shifted), case.result(output))


@makes("QUANTIZED_16BIT_LSTM", "QUANTIZED_LSTM")
def _quantized_lstm(new: New) -> None:
    case = new("")
    old = case.kind.dtype == "uint8"
    steps, cell_steps = (1 / 128, 128 * old), (2**-11, 0)
    x, output = (case.given(encode(case.random((_BATCHES, size)), case.kind, steps)) for size in (_WIDTH, _UNITS))
    cell = case.given(encode(case.random((_BATCHES, _UNITS)), TYPES["W"], cell_steps))
    sizes, kind = [_WIDTH] * 4 + [_UNITS] * 4, case.kind if old else TYPES["Y"]
    weights = [case.constant(encode(case.random((_UNITS, size)), kind, steps)) for size in sizes]
    biases = [case.constant(encode(case.random((_UNITS,)), TYPES["I"], (2**-14, 0))) for _ in range(4)]
    # The older operation has its recurrent weights first, and yet its input too.
    matrices = [np.hstack([weights[at].real, weights[4 + at].real][:: -1 if old else 1]) for at in range(4)]
    gates = [
        np.hstack([x.real, output.real]) @ matrix.T + bias.real for matrix, bias in zip(matrices, biases, strict=True)
    ]
    state = _logistic(gates[1]) * cell.real + _logistic(gates[0]) * np.tanh(gates[2])
    hidden = _logistic(gates[3]) * np.tanh(state)
    results = [case.result(state, TYPES["W"], cell_steps), case.result(hidden, steps=steps)]
    if old:
        case.apply([x, *weights, *biases, cell, output], *results)
    else:
        none, projection = case.omitted(TYPES["W"]), [case.omitted(TYPES["Y"]), case.omitted(TYPES["I"])]
        inputs = [x, *weights, *[none] * 3, *biases, *projection, output, cell, *[none] * 4]
        case.apply([*inputs, 0.0, 0.0, *[2**-12] * 4, 0, 1 / 128], case.result(hidden, steps=steps), *results)


def _called(kind: str, shapes: Sequence[Sequence[int]]) -> tuple[Case, list[Operand]]:
    model = Case("a model that is called", TYPES[kind])
    return model, [model.input(shape) for shape in shapes]


@makes("IF")
def _if(new: New) -> None:
    for condition in (True, False):
        case, branches = new(f"{condition}".lower()), []
        for operation in ("ABS", "NEG"):
            model, (value,) = _called("F", [(3, 4)])
            model.apply([value], model.result(value.real), operation=operation)
            branches.append(model)
        flag, x = case.given(np.array([condition])), case.given(encode(case.random((3, 4)), TYPES["F"]))
        case.apply([flag, *branches, x], case.result(np.abs(x.real) if condition else -x.real, TYPES["F"]))


@makes("WHILE")
def _while(new: New) -> None:
    """Doubles a tensor until a counter reaches a limit."""
    shapes = [(3, 4), (1,), (1,)]
    condition, (_, counter, limit) = _called("F", shapes)
    condition.apply([counter, limit], condition.result(np.ones(1), TYPES["B"]), operation="LESS")
    body, (value, counter, _) = _called("F", shapes)
    doubled = body.apply([value, value, 0], body.result(value.real), operation="ADD")
    body.apply([counter, body.constant(encode(np.ones(1), TYPES["F"])), 0], body.result(np.ones(1)), operation="ADD")
    body.outputs.insert(0, doubled)
    for rounds in (0, 5):
        case = new(f"{rounds} rounds")
        x, start, end = case.input((3, 4)), case.given(np.zeros(1)), case.given(np.array([rounds]))
        case.apply([condition, body, x, start, end], case.result(x.real * 2**rounds))
