package model_test

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"os"
	"regexp"
	"slices"
	"testing"

	"example.com/rarebit/internal/model"
	. "example.com/rarebit/internal/testkit"
)

const keptModel = "../../testdata/v1/svm.rarebit"

func TestAFileSurvivesARoundTrip(t *testing.T) {
	file := Must(os.ReadFile(keptModel))(t)
	Equal(t, "the bytes are the same", bytes.Equal(Must(Must(model.Read(bytes.NewReader(file)))(t).Marshal())(t), file), true)
}

func TestDamageIsRefused(t *testing.T) {
	file := Must(os.ReadFile(keptModel))(t)
	refuse := func(damaged []byte, want string) {
		t.Helper()
		_, err := model.Read(bytes.NewReader(damaged))
		Fails(t, err, want)
	}
	for at := 0; at < len(file); at += 37 {
		altered := slices.Clone(file)
		altered[at] ^= 1
		refuse(altered, ";") // cause, and remedy
		refuse(file[:at], ";")
	}
	refuse(file[:len(file)-1], "cut short or altered")
	refuse(append(slices.Clone(file), 0), "checksum")
	refuse([]byte("\x00\x00\x00\x00\x00\x01\x00\x00{}"), "limit of 100 MiB")
	refuse([]byte("\x00\x00\x01\x00\x00\x00\x00\x00{}"), "the file holds 10")
	refuse(bytes.Replace(file, []byte(`"version":"1"`), []byte(`"version":"9"`), 1), "install a newer rarebit")
}

var checksumField = regexp.MustCompile(`"sha256":"(.{64})"`)

// FuzzRead mends the checksum, as an attacker would, and then uses whatever loads.
func FuzzRead(f *testing.F) {
	for _, name := range []string{"svm", "mlp", "sparse"} {
		f.Add(Must(os.ReadFile("../../testdata/v1/" + name + ".rarebit"))(f))
	}
	f.Fuzz(func(t *testing.T, file []byte) {
		file = slices.Clone(file)
		if at := checksumField.FindSubmatchIndex(file); at != nil {
			copy(file[at[2]:], bytes.Repeat([]byte("0"), 64))
			sum := sha256.Sum256(file)
			hex.Encode(file[at[2]:], sum[:])
		}
		m, err := model.Read(bytes.NewReader(file))
		if err != nil {
			return
		}
		a, record := m.NewAssembler(), map[string]any{}
		for k, name := range m.Encoder.Names() {
			record[name] = k
		}
		if a.Add(record) == nil {
			Equal(t, "the score is finite", a.Scores()[0]-a.Scores()[0], 0)
			m.NewExplainer().Explain(a.Binding, a.Records[0], 1)
		}
	})
}
