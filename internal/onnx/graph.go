package onnx

import (
	"encoding/binary"
	"fmt"
	"math"

	"google.golang.org/protobuf/encoding/protowire"
)

// message is an encoded protocol buffer. The field numbers in this file are those of onnx.proto.
type message []byte

func (m message) number(field protowire.Number, n int) message {
	return protowire.AppendVarint(protowire.AppendTag(m, field, protowire.VarintType), uint64(n))
}

func (m message) bytes(field protowire.Number, data []byte) message {
	return protowire.AppendBytes(protowire.AppendTag(m, field, protowire.BytesType), data)
}

func (m message) text(field protowire.Number, texts ...string) message {
	for _, text := range texts {
		m = m.bytes(field, []byte(text))
	}
	return m
}

// TensorProto.DataType
const (
	typeFloat  = 1
	typeInt64  = 7
	typeString = 8
	typeBool   = 9
	typeDouble = 11
)

// attribute is an AttributeProto.
func attribute(name string, value any) message {
	const typeField = 20
	m := message{}.text(1, name)
	switch v := value.(type) {
	case int:
		return m.number(typeField, 2).number(3, v)
	case []string:
		return m.number(typeField, 8).text(9, v...)
	case []int:
		for _, n := range v {
			m = m.number(8, n)
		}
		return m.number(typeField, 7)
	case []float32:
		for _, x := range v {
			m = protowire.AppendFixed32(protowire.AppendTag(m, 7, protowire.Fixed32Type), math.Float32bits(x))
		}
	}
	return m.number(typeField, 6)
}

// graph is a GraphProto under construction.
type graph struct {
	message
	taken map[string]bool
}

// name returns wanted, made unique.
func (g *graph) name(wanted string) string {
	for g.taken[wanted] {
		wanted += "_"
	}
	g.taken[wanted] = true
	return wanted
}

func (g *graph) fresh() string { return g.name(fmt.Sprint("rarebit/", len(g.taken))) }

func (g *graph) nodeTo(output, op string, inputs []string, attributes ...message) string {
	node := message{}.text(1, inputs...).text(2, output).text(4, op)
	if op == "LabelEncoder" {
		node = node.text(7, mlDomain)
	}
	for _, a := range attributes {
		node = node.bytes(5, a)
	}
	g.message = g.bytes(1, node)
	return output
}

func (g *graph) op(op string, inputs ...string) string { return g.nodeTo(g.fresh(), op, inputs) }

func (g *graph) opWith(op, name string, value any, inputs ...string) string {
	return g.nodeTo(g.fresh(), op, inputs, attribute(name, value))
}

func (g *graph) constant(dataType int, values any, shape ...int) string {
	raw, _ := binary.Append(nil, binary.LittleEndian, values) // all are slices of numbers
	tensor, name := message{}, g.fresh()
	for _, size := range shape {
		tensor = tensor.number(1, size)
	}
	g.message = g.bytes(5, tensor.number(2, dataType).text(8, name).bytes(9, raw))
	return name
}

func (g *graph) floats(values []float32, shape ...int) string {
	return g.constant(typeFloat, values, shape...)
}
func (g *graph) vector(values []float32) string { return g.floats(values, len(values)) }
func (g *graph) scalar(x float32) string        { return g.floats([]float32{x}) }
func (g *graph) ints(values ...int64) string    { return g.constant(typeInt64, values, len(values)) }

func (g *graph) clip(x string, low, high float32) string {
	return g.op("Clip", x, g.scalar(low), g.scalar(high))
}

// The fields of a graph that declare its ends.
const (
	inputField  = 11
	outputField = 12
)

// declare adds an input or output of shape [N] or [N, width].
func (g *graph) declare(field protowire.Number, name string, dataType int, width ...int) string {
	shape := message{}.bytes(1, message{}.text(2, "N"))
	for _, size := range width {
		shape = shape.bytes(1, message{}.number(1, size))
	}
	g.message = g.bytes(field, message{}.text(1, name).bytes(2, message{}.bytes(1, message{}.number(1, dataType).bytes(2, shape))))
	return name
}

const mlDomain = "ai.onnx.ml"

// model wraps the graph in a ModelProto.
func (g *graph) model(doc string) []byte {
	const irVersion, opset, mlOpset = 8, 17, 2
	return message{}.number(1, irVersion).text(2, "rarebit").text(6, doc).bytes(7, g.text(2, "detector")).
		bytes(8, message{}.text(1, "").number(2, opset)).bytes(8, message{}.text(1, mlDomain).number(2, mlOpset))
}
