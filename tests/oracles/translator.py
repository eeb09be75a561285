"""The paper's model in plain autograd: torch's own LSTM cells, one sentence at a time, Luong's formulas as written."""

import torch
from torch import nn

from nmt.vocabulary import END


def lstm_cell(inputs, state, input_weight, recurrent_weight, biases):
    def torch_order(gates):
        output, input_, forget, candidate = gates.chunk(4, -1)
        return torch.cat([input_, forget, candidate, output], -1)

    weights = torch_order(input_weight).T, torch_order(recurrent_weight).T
    return torch.lstm_cell(inputs, state, *weights, *torch_order(biases))


class PlainTranslator:
    """Reads a Network's weights. `drop(place, position, values)` is dropout; `place` is (part, layer)."""

    def __init__(self, network, drop=lambda place, position, values: values):
        self.network, self.drop = network, drop
        self.weights = {name: weight.detach().clone().requires_grad_() for name, weight in network.named_parameters()}

    def embed(self, word):
        if "source.table.weight" in self.weights:
            return self.weights["source.table.weight"][self.network.source.vocabulary.numbers([word])]
        symbols, alphabet = self.weights["source.symbols"], self.network.source.alphabet
        spelled = symbols[[len(alphabet), *alphabet.numbers(word[:33]), END]]
        spelled = torch.cat([spelled, spelled.new_zeros(35 - len(spelled), 25)])
        kernels = self.weights["source.kernels"].view(6, 25, -1).permute(2, 1, 0)
        features = nn.functional.conv1d(spelled.T[None], kernels, self.weights["source.kernel_bias"]).tanh().amax(2)
        for weight, bias in zip(
            self.weights["source.highway_weights"], self.weights["source.highway_biases"], strict=True
        ):
            transform, gate = (features @ weight + bias).chunk(2, 1)
            gate = (gate - 2).sigmoid()
            features = gate * transform.relu() + (1 - gate) * features
        return features

    def encode(self, source):
        states, finals = [self.embed(word) for word in source], []
        for layer in range(self.network.settings.layers):
            inputs = [self.drop(("encoder", layer), position, state) for position, state in enumerate(states)]
            weights = [
                self.weights[f"encoder.{layer}.{name}"] for name in ("input_weight", "recurrent_weight", "biases")
            ]
            outputs, last = [], []
            for direction, sequence in enumerate([inputs, inputs[::-1]]):
                state = (inputs[0].new_zeros(1, self.network.settings.hidden // 2),) * 2
                outputs.append([])
                for word in sequence:
                    state = lstm_cell(word, state, *(weight[direction] for weight in weights))
                    outputs[-1].append(state[0])
                last.append(state)
            states = [torch.cat(both, 1) for both in zip(outputs[0], outputs[1][::-1], strict=True)]
            finals.append(tuple(torch.cat(both, 1) for both in zip(*last, strict=True)))
        return torch.cat(states), finals

    def predict(self, source, previous_units):
        """The log-probabilities of the next unit, and the attention, after END and each of `previous_units`."""
        weights, hidden = self.weights, self.network.settings.hidden
        memory, states = self.encode(source)
        feed, predictions, attentions = memory.new_zeros(1, hidden), [], []
        for position, unit in enumerate([END, *previous_units]):
            word = self.drop(("target", 0), position, weights["target.weight"][[unit]])
            below = torch.cat([word, feed], 1)
            for layer, (both, biases) in enumerate(
                zip(weights["decoder.weights"], weights["decoder.biases"], strict=True)
            ):
                input_weight = both[:hidden] if layer else torch.cat([weights["decoder.word_weight"], both[:hidden]])
                states[layer] = lstm_cell(below, states[layer], input_weight, both[hidden:], biases)
                below = self.drop(("decoder", layer), position, states[layer][0])
            top = states[-1][0]
            scores = top @ weights["decoder.key_weight"].T @ memory.T
            attention = (scores / hidden**0.5 if self.network.settings.scaled_attention else scores).softmax(1)
            combine = torch.cat([weights["decoder.value_weight"], weights["decoder.query_weight"]])
            attentional = (torch.cat([attention @ memory, top], 1) @ combine).tanh()
            feed = self.drop(("decoder", len(states) - 1), position, attentional)
            predictions.append((feed @ weights["output.weight"][:-1] + weights["output.weight"][-1]).log_softmax(1))
            attentions.append(attention)
        return torch.cat(predictions), torch.cat(attentions)

    def log_probability(self, source, units):
        predictions, _ = self.predict(source, units)
        return predictions[range(len(units) + 1), [*units, END]].sum()
