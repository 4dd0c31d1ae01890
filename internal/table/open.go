package table

import (
	"archive/tar"
	"bufio"
	"bytes"
	"compress/bzip2"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zip"
	"github.com/klauspost/compress/zstd"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"example.com/rarebit/internal/spill"
)

// opener walks paths down to the files that hold records, and hands their chunks to a pipeline.
type opener struct {
	planner
	*pipeline
	path    int
	skipped int
}

// maxWrapping limits archives within archives, which could otherwise go on for ever.
const maxWrapping = 4

func (o *opener) openPath(name string) error {
	if name == "-" {
		return o.open(DisplayName(name), o.Stdin, 0)
	}
	file, err := os.Open(name)
	if err != nil {
		return err
	}
	defer file.Close()
	if info, err := file.Stat(); err != nil || !info.IsDir() {
		return o.open(name, file, 0)
	}
	return fs.WalkDir(os.DirFS(name), ".", func(member string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil || member == ".":
			return err
		case o.skips(member) && entry.IsDir():
			return fs.SkipDir
		case entry.IsDir() || isAside(member):
			return nil
		}
		member = filepath.Join(name, filepath.FromSlash(member))
		if info, err := os.Stat(member); err != nil || !info.Mode().IsRegular() { // a link to a folder may loop
			o.skipped++
			return err
		}
		return o.openPath(member)
	})
}

// isAside reports whether a member of a folder or archive is hidden or a document.
func isAside(member string) bool {
	name := strings.ToLower(path.Base(member))
	stem, extension := strings.TrimSuffix(name, path.Ext(name)), path.Ext(name)
	return strings.HasPrefix(name, ".") || strings.HasPrefix(name, "_") || strings.HasPrefix(member, "__MACOSX") ||
		slices.Contains([]string{"readme", "license", "licence", "notice", "changelog"}, stem) ||
		slices.Contains([]string{".md", ".pdf", ".html", ".png", ".md5", ".sha256", ".rarebit"}, extension)
}

func (o *opener) skips(member string) bool {
	if isAside(member) {
		o.skipped++
	}
	return isAside(member)
}

// open reads one stream, whose format comes from its first bytes.
func (o *opener) open(name string, r io.Reader, depth int) (err error) {
	defer func() {
		if placed := new(*Error); err != nil && !errors.As(err, placed) && o.ctx.Err() == nil {
			err = &Error{File: name, Err: err}
		}
	}()
	if depth > maxWrapping {
		return fmt.Errorf("archives are nested %w of %d; unpack it first", ErrLimit, maxWrapping)
	}
	buffered, part := bufio.NewReader(r), o.Part
	if o.Extracts {
		return o.readExtract(buffered)
	} else if depth > 0 && part.Index > 0 {
		return nil
	} else if depth > 0 {
		part = Part{}
	}
	const tarMagicAt = 257
	head, err := buffered.Peek(4)
	for err == nil && len(head) < tarMagicAt+len("ustar") && bytes.IndexByte(head, '\n') < 0 { // a live log may pause after a line
		head, err = buffered.Peek(len(head) + 1)
	}
	if err != nil && !errors.Is(err, io.EOF) {
		return damaged(err)
	}
	head, _ = buffered.Peek(buffered.Buffered())
	starts := func(magic string) bool { return bytes.HasPrefix(head, []byte(magic)) }
	source := &Source{Name: Clean(name), Path: o.path}
	switch {
	case o.TextOnly:
	case starts("\x1f\x8b"):
		inner, err := gzip.NewReader(buffered)
		if err != nil {
			return damaged(err)
		}
		return o.open(name, inner, depth+1)
	case starts("\x28\xb5\x2f\xfd"):
		inner, err := zstd.NewReader(buffered, zstd.WithDecoderMaxWindow(128<<20))
		if err != nil {
			return damaged(err)
		}
		defer inner.Close()
		return o.open(name, inner, depth+1)
	case starts("BZh") && len(head) > 3 && isDigit(head[3]):
		return o.open(name, bzip2.NewReader(buffered), depth+1)
	case starts("\xfd7zXZ") || starts("7z\xbc\xaf") || starts("Rar!"):
		return errors.New("xz, 7z and rar are not supported; unpack it, or pipe it in")
	case starts("\xd4\xc3\xb2\xa1") || starts("\xa1\xb2\xc3\xd4") || starts("\x4d\x3c\xb2\xa1") || starts("\n\r\r\n") && bytes.Contains(head, []byte("<+\x1a")):
		return errors.New("this is a packet capture; turn it into flows with Zeek or Suricata first")
	case starts("PK\x03\x04"):
		return seekable(r, buffered, func(file *os.File, size int64) error { return o.openZip(name, file, size, depth) })
	case starts("PAR1"):
		return seekable(r, buffered, func(file *os.File, size int64) error { return o.readParquet(source, file, size, part) })
	case starts("\x93NUM") && part.Index > 0:
		return nil
	case starts("\x93NUM"):
		return o.readNumPy(source, buffered)
	case len(head) > tarMagicAt && bytes.HasPrefix(head[tarMagicAt:], []byte("ustar")) && head[tarMagicAt-1] == 0:
		return o.openTar(name, tar.NewReader(buffered), depth)
	}
	text := io.Reader(buffered)
	file, _ := r.(*os.File)
	if o.Encoding != "" || len(head) > 0 && head[0] >= 0xef { // decoding costs a copy, which most logs can do without
		fallback, err := decoder(o.Encoding)
		if err != nil {
			return err
		}
		text, file = transform.NewReader(buffered, unicode.BOMOverride(fallback)), nil
	}
	return o.readText(source, text, file, part)
}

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
		return nil, fmt.Errorf("encoding %q is unknown; use a name such as windows-1252, utf-16le or shift_jis", name)
	}
	return encoding.NewDecoder(), nil
}

func damaged(err error) error {
	return fmt.Errorf("cannot read it to the end (%w); it may be damaged or cut short, so fetch it again", err)
}

// seekable calls read with the stream as a file. What is not one already is copied to a private temporary file.
func seekable(original, buffered io.Reader, read func(file *os.File, size int64) error) error {
	if file, ok := original.(*os.File); ok {
		if info, err := file.Stat(); err == nil && info.Mode().IsRegular() {
			return read(file, info.Size())
		}
	}
	file, err := spill.Create()
	if err != nil {
		return err
	}
	defer file.Close()
	size, err := io.Copy(file, buffered)
	if err != nil {
		return fmt.Errorf("copying it to a temporary file: %w", err)
	}
	return read(file.File, size)
}

func (o *opener) openZip(name string, file io.ReaderAt, size int64, depth int) error {
	archive, err := zip.NewReader(file, size)
	if err != nil {
		return damaged(err)
	}
	slices.SortStableFunc(archive.File, func(a, b *zip.File) int { return strings.Compare(a.Name, b.Name) })
	for _, member := range archive.File {
		if member.Name == "[Content_Types].xml" || member.Name == "META-INF/manifest.xml" {
			return errors.New("this is a spreadsheet's own format; save it as CSV")
		}
		if member.FileInfo().IsDir() || o.skips(member.Name) {
			continue
		}
		r, err := member.Open()
		if err != nil {
			return damaged(err)
		}
		if err := errors.Join(o.open(name+"/"+member.Name, r, depth+1), r.Close()); err != nil {
			return err
		}
	}
	return nil
}

func (o *opener) openTar(name string, archive *tar.Reader, depth int) error {
	for {
		member, err := archive.Next()
		switch {
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return damaged(err)
		case member.Typeflag != tar.TypeReg || o.skips(member.Name):
		default:
			if err := o.open(name+"/"+member.Name, archive, depth+1); err != nil {
				return err
			}
		}
	}
}
