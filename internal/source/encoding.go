package source

import (
	"io"
	"strings"

	"example.com/rarebit/internal/fault"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// CheckEncoding returns an error if Options.Encoding would not be understood.
func CheckEncoding(name string) error {
	_, err := decoder(name)
	return err
}

func decoder(name string) (transform.Transformer, error) {
	if name == "" {
		return transform.Nop, nil
	}
	encoding, err := htmlindex.Get(name)
	if err != nil {
		return nil, fault.Optionf("encoding %q is unknown; use a name such as windows-1252, utf-16le or shift_jis", name)
	}
	return encoding.NewDecoder(), nil
}

// decode returns the file's text as UTF-8. JSON is that by its standard, so it does not take the encoding of
// a training file in another format.
func (f *File) decode(head string) (io.Reader, error) {
	isJSON := startsWithAny(strings.TrimSpace(head), "{", "[")
	f.Source.Encoding = f.Encoding
	if f.Encoding == "" && (f.Trained.Keyed || !isJSON) {
		f.Source.Encoding = f.Trained.Encoding
	}
	if f.Source.Encoding == "" && (head == "" || head[0] < 0xef) { // no byte order mark: the copy can be saved
		return f.Reader, nil
	}
	fallback, err := decoder(f.Source.Encoding)
	if err != nil {
		return nil, err
	}
	f.disk = nil
	return transform.NewReader(f.Reader, unicode.BOMOverride(fallback)), nil
}
