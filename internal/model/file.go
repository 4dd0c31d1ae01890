package model

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"

	"example.com/rarebit/internal/safefile"
	"example.com/rarebit/mlp"
)

// The file is in the safetensors format: the length of a JSON header as 8 little-endian bytes, the
// header, and the tensors' bytes. Layer k has the tensors layers.k.weight (inputs × outputs) and
// layers.k.bias. Everything else is JSON in the header's metadata.

// Version is the format that this release writes.
const Version = 1

const (
	metadataKey = "__metadata__"
	maxHeader   = 100 << 20 // as the safetensors format has it
)

type metadata struct {
	Format  string `json:"format"`
	Version string `json:"version"`
	// Checksum is the SHA-256 of the whole file with these 64 digits set to 0.
	Checksum   string         `json:"sha256"`
	Activation mlp.Activation `json:"activation"`
	Model      string         `json:"model"`
}

type tensor struct {
	Type    string `json:"dtype"`
	Shape   []int  `json:"shape"`
	Offsets [2]int `json:"data_offsets"`
}

var blankChecksum = strings.Repeat("0", 2*sha256.Size)

// checksum returns the file's checksum, and the place in it of the given digits.
func checksum(file []byte, digits string) (sum string, at int) {
	if at = bytes.Index(file, []byte(digits)); at < 0 || len(digits) != len(blankChecksum) {
		return "none", 0
	}
	hash := sha256.New()
	for _, part := range [][]byte{file[:at], []byte(blankChecksum), file[at+len(digits):]} {
		hash.Write(part)
	}
	return hex.EncodeToString(hash.Sum(nil)), at
}

func tensorName(layer int, part string) string { return fmt.Sprintf("layers.%d.%s", layer, part) }

// Marshal returns the model's file.
func (m *Model) Marshal() ([]byte, error) {
	description, err := json.Marshal(m)
	if err != nil {
		return nil, err
	}
	entries := map[string]any{metadataKey: metadata{"rarebit", strconv.Itoa(Version), blankChecksum, m.Network.Activation(), string(description)}}
	var data []byte
	add := func(name string, values []float32, shape ...int) {
		entries[name] = tensor{"F32", shape, [2]int{len(data), len(data) + 4*len(values)}}
		data, _ = binary.Append(data, binary.LittleEndian, values) // float32 always has a size
	}
	for k, l := range m.Network.Layers() {
		add(tensorName(k, "weight"), l.Weights, l.Inputs, l.Outputs)
		add(tensorName(k, "bias"), l.Bias, l.Outputs)
	}
	header, err := json.Marshal(entries)
	if err != nil {
		return nil, err
	}
	if len(header) > maxHeader {
		return nil, errors.New("the model's description is over the limit of 100 MiB; train on fewer columns")
	}
	header = append(header, strings.Repeat(" ", -len(header)&7)...)
	file := append(append(binary.LittleEndian.AppendUint64(nil, uint64(len(header))), header...), data...)
	sum, at := checksum(file, blankChecksum)
	copy(file[at:], sum)
	return file, nil
}

// Save writes the model's file, all at once.
func (m *Model) Save(path string) error {
	file, err := m.Marshal()
	if err != nil {
		return err
	}
	return safefile.Write(path, file)
}

// ErrNotModel is wrapped by the error for a file that is something else.
var ErrNotModel = errors.New("this is not a rarebit model; give the file that `rarebit train -o` wrote")

func errDamaged(cause string) error {
	return fmt.Errorf("the model file is damaged (%s); copy it again or train anew", cause)
}

// Load reads a model's file.
func Load(path string) (*Model, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	m, err := Read(file)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return m, nil
}

// Read reads a model. It looks at the first bytes before it takes in more, so a large log given by mistake costs nothing.
func Read(r io.Reader) (*Model, error) {
	var file bytes.Buffer
	if _, err := io.CopyN(&file, r, 9); err != nil || file.Bytes()[8] != '{' || bytes.IndexByte(file.Bytes(), 0) < 0 && !bytes.Contains(file.Bytes(), []byte{0xff}) {
		return nil, ErrNotModel
	}
	size := binary.LittleEndian.Uint64(file.Bytes())
	if size > maxHeader {
		return nil, errDamaged(fmt.Sprintf("its header claims %d bytes, over the limit of 100 MiB", size))
	}
	if _, err := file.ReadFrom(io.LimitReader(r, 2*maxHeader+4*mlp.MaxParameters)); err != nil {
		return nil, err
	}
	if size+8 > uint64(file.Len()) {
		return nil, errDamaged(fmt.Sprintf("it is cut short: its header claims %d bytes, and the file holds %d", size, file.Len()))
	}
	var entries map[string]json.RawMessage
	var meta metadata
	if err := json.Unmarshal(file.Bytes()[8:8+size], &entries); err != nil {
		return nil, errDamaged("its header is not JSON")
	}
	if json.Unmarshal(entries[metadataKey], &meta) != nil || meta.Format != "rarebit" {
		return nil, ErrNotModel
	}
	if version, _ := strconv.Atoi(meta.Version); version > Version {
		return nil, fmt.Errorf("the model has format version %d, and this rarebit reads up to %d; install a newer rarebit", version, Version)
	}
	if sum, _ := checksum(file.Bytes(), meta.Checksum); sum != meta.Checksum {
		return nil, errDamaged("its checksum does not match, so it was cut short or altered")
	}
	m, err := assemble(&meta, entries, file.Bytes()[8+size:])
	if err != nil {
		return nil, errDamaged(err.Error())
	}
	return m, nil
}

func assemble(meta *metadata, entries map[string]json.RawMessage, data []byte) (*Model, error) {
	used := 0
	read := func(name string, dimensions int) ([]float32, []int, error) {
		var t tensor
		if json.Unmarshal(entries[name], &t) != nil || t.Type != "F32" || len(t.Shape) != dimensions ||
			t.Offsets[0] != used || t.Offsets[1] < used || t.Offsets[1] > len(data) {
			return nil, nil, fmt.Errorf("tensor %s is malformed, or claims more than the file holds", name)
		}
		values := make([]float32, (t.Offsets[1]-used)/4)
		_, err := binary.Decode(data[used:], binary.LittleEndian, values)
		used = t.Offsets[1]
		return values, t.Shape, err
	}
	var layers []mlp.Layer
	for k := 0; entries[tensorName(k, "weight")] != nil; k++ {
		weights, shape, err := read(tensorName(k, "weight"), 2)
		if err != nil {
			return nil, err
		}
		bias, _, err := read(tensorName(k, "bias"), 1)
		if err != nil {
			return nil, err
		}
		layers = append(layers, mlp.Layer{Inputs: shape[0], Outputs: shape[1], Weights: weights, Bias: bias})
	}
	m := new(Model)
	err := json.Unmarshal([]byte(meta.Model), m)
	if err == nil {
		m.Network, err = mlp.New(meta.Activation, layers...)
	}
	if err != nil {
		return nil, err
	}
	if m.Encoder == nil || !(m.Calibration.Slope > 0) || len(m.Schema.Header) == 0 {
		return nil, errors.New("its description is incomplete")
	}
	if err := m.Encoder.Prepare(); err != nil {
		return nil, err
	}
	if m.Encoder.Width() != layers[0].Inputs {
		return nil, errors.New("its encoder does not fit its network")
	}
	return m, nil
}
