"""Both models in plain autograd, one sentence at a time, from torch's own LSTM cell and multi-head attention."""

import numpy as np
import torch
from torch import nn

from nmt.data.vocabulary import END


def lstm_cell(inputs, state, input_weight, recurrent_weight, biases):
    def torch_order(gates):
        output, input_, forget, candidate = gates.chunk(4, -1)
        return torch.cat([input_, forget, candidate, output], -1)

    weights = torch_order(input_weight).T, torch_order(recurrent_weight).T
    return torch.lstm_cell(inputs, state, *weights, *torch_order(biases))


def standardized(values):
    return (values - values.mean()) / (values.var(correction=0) + 1e-5).sqrt()


class PlainTranslator:
    """Reads a Model's weights. `drop(place, position, values)` is dropout; `place` is (part, layer)."""

    def __init__(self, model, drop=lambda place, position, values: values):
        self.model, self.drop = model, drop
        self.weights = {name: weight.detach().clone().requires_grad_() for name, weight in model.named_parameters()}

    def compose(self, word):
        rows = {name: row for row, name in enumerate(self.model.source.names.units, 2)}
        table, wrapped = self.weights["source.table.weight"], f"<{word[:30]}>"
        ngrams = [
            wrapped[start:stop]
            for start in range(len(wrapped))
            for stop in range(start + 2, start + 5)
            if stop <= len(wrapped)
        ]
        shared = sum(table[rows[f"ngram {ngram}"]] for ngram in ngrams if f"ngram {ngram}" in rows)
        return standardized(4 * (table[[rows.get(word, 0)]] + shared * float(np.float32(1 / len(ngrams) ** 0.5))))

    def output(self):
        vectors, bias = self.weights["output.weight"][:-1], self.weights["output.weight"][-1]
        return (vectors if self.model.settings.target_dim else 2 * vectors / vectors.norm(dim=0)), bias

    def embed_target(self, unit):
        if self.model.settings.target_dim:
            return self.weights["target.weight"][[unit]]
        vector = self.weights["output.weight"][None, :-1, unit]
        return vector / vector.square().mean().sqrt()

    def embed(self, word):
        if self.model.settings.source_units == "composed":
            return self.compose(word)
        if "source.table.weight" in self.weights:
            return self.weights["source.table.weight"][self.model.source.vocabulary.numbers([word])]
        symbols, alphabet = self.weights["source.symbols"], self.model.source.alphabet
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
        states, finals, embedded = [self.embed(word) for word in source], [], None
        for layer in range(self.model.settings.layers):
            inputs = [self.drop(("encoder", layer), position, state) for position, state in enumerate(states)]
            embedded = embedded or inputs
            weights = [
                self.weights[f"encoder.{layer}.{name}"] for name in ("input_weight", "recurrent_weight", "biases")
            ]
            outputs, last = [], []
            for direction, sequence in enumerate([inputs, inputs[::-1]]):
                state = (inputs[0].new_zeros(1, self.model.settings.hidden // 2),) * 2
                outputs.append([])
                for word in sequence:
                    state = lstm_cell(word, state, *(weight[direction] for weight in weights))
                    outputs[-1].append(state[0])
                last.append(state)
            below, states = states, [torch.cat(both, 1) for both in zip(outputs[0], outputs[1][::-1], strict=True)]
            if self.model.settings.layer_norm:
                states = [standardized(state) for state in states]
                states = [(new + old) / 2**0.5 for new, old in zip(states, below, strict=True)] if layer else states
            finals.append(tuple(torch.cat(both, 1) for both in zip(*last, strict=True)))
        return torch.cat(embedded), torch.cat(states), finals

    def predict(self, source, previous_units):
        """The log-probabilities of the next unit, and the attention, after END and each of `previous_units`."""
        weights, hidden = self.weights, self.model.settings.hidden
        embedded, memory, states = self.encode(source)
        feed, predictions, attentions = memory.new_zeros(1, hidden), [], []
        for position, unit in enumerate([END, *previous_units]):
            word = self.drop(("target", 0), position, self.embed_target(unit))
            below = torch.cat([word, feed], 1)
            for layer, (both, biases) in enumerate(
                zip(weights["decoder.weights"], weights["decoder.biases"], strict=True)
            ):
                input_weight = both[:hidden] if layer else torch.cat([weights["decoder.word_weight"], both[:hidden]])
                states[layer] = lstm_cell(below, states[layer], input_weight, both[hidden:], biases)
                below = self.drop(("decoder", layer), position, states[layer][0])
            top = states[-1][0]
            scores = top @ weights["decoder.key_weight"].T @ memory.T
            attention = (scores / hidden**0.5 if self.model.settings.scaled_attention else scores).softmax(1)
            combine = torch.cat([weights["decoder.value_weight"], weights["decoder.query_weight"]])
            shortcut = attention @ embedded @ weights["lexical_weight"] if "lexical_weight" in weights else 0
            attentional = (torch.cat([attention @ memory, top], 1) @ combine + shortcut).tanh()
            feed = self.drop(("decoder", len(states) - 1), position, attentional)
            predictions.append((feed @ self.output()[0] + self.output()[1]).log_softmax(1))
            attentions.append(attention)
        return torch.cat(predictions), torch.cat(attentions)

    def log_probability(self, source, units):
        predictions, _ = self.predict(source, units)
        return predictions[range(len(units) + 1), [*units, END]].sum()


class PlainTransformer(PlainTranslator):
    """It has no dropout."""

    def words(self, embedded, projection):
        rows = [row @ self.weights[projection] if projection in self.weights else row for row in embedded]
        words, hidden = torch.cat([standardized(row) for row in rows]), self.model.settings.hidden
        angles = np.arange(len(words))[:, None] / 10_000 ** (np.arange(0, hidden, 2) / hidden)
        return words, words + torch.from_numpy(np.hstack([np.sin(angles), np.cos(angles)])).to(words)

    def normalized(self, states, gain):
        return torch.stack([standardized(state) for state in states]) * self.weights[gain]

    def attention(self, queries, keys, values, inward, outward, mask=None):
        hidden, heads = self.model.settings.hidden, self.model.settings.heads
        return nn.functional.multi_head_attention_forward(
            queries, keys, values, hidden, heads, inward.T, None, None, None, False, 0, outward.T, None, attn_mask=mask
        )

    def layer(self, name, states, memory=None):
        own = {key.removeprefix(name): value for key, value in self.weights.items() if key.startswith(name)}
        inputs, weights = self.normalized(states, f"{name}gains.0"), None
        future = None if memory is None else torch.ones(len(states), len(states), dtype=torch.bool).triu(1)
        states = states + self.attention(inputs, inputs, inputs, own["attention_in"], own["attention_out"], future)[0]
        if memory is not None:
            inward = torch.cat([own[f"{part}_weight"] for part in ("query", "key", "value")], 1)
            inputs = self.normalized(states, f"{name}gains.1")
            change, weights = self.attention(inputs, *memory, inward, own["source_out"])
            states = states + change
        inputs = self.normalized(states, f"{name}gains.{1 if memory is None else 2}")
        return states + (inputs @ own["expanding"]).relu() @ own["contracting"], weights

    def predict(self, source, previous_units):
        settings, attentions = self.model.settings, []
        words, states = self.words(map(self.embed, source), "source_weight")
        for index in range(settings.layers):
            states = self.layer(f"encoder.{index}.", states)[0]
        keys = self.normalized(states, "memory_gain")
        memory = keys, keys + words if settings.lexical_shortcut else keys
        states = self.words(map(self.embed_target, [END, *previous_units]), "target_weight")[1]
        for index in range(settings.decoder_layers or settings.layers):
            states, attention = self.layer(f"decoder.{index}.", states, memory)
            attentions.append(attention)
        logits = self.normalized(states, "output_gain") @ self.output()[0] + self.output()[1]
        return logits.log_softmax(1), torch.stack(attentions).mean(0)


def plain_translator(model, *drop):
    return {"lstm": PlainTranslator, "transformer": PlainTransformer}[model.settings.architecture](model, *drop)
