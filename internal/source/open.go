package source

import (
	"archive/tar"
	"bufio"
	"bytes"
	"cmp"
	"compress/bzip2"
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"example.com/rarebit/internal/cell"
	"example.com/rarebit/internal/fault"
	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zip"
	"github.com/klauspost/compress/zstd"
)

// opener walks inputs down to the files that hold records.
type opener struct {
	*stream
	input   int
	skipped int // files
}

// maxWrapping limits archives within archives, which could otherwise go on for ever.
const maxWrapping = 4

func (o *opener) openAll(inputs []Input) error {
	for k, input := range inputs {
		o.input = k
		var err error
		switch {
		case input.Feed != nil:
			err = input.Feed(o.newFile(input.Name, input.Reader, 0))
		case input.Reader != nil:
			err = o.open(input.Name, input.Reader, 0)
		default:
			err = o.openPath(input.Name)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (o *opener) openPath(name string) error {
	file, err := os.Open(name)
	if err != nil {
		return err
	}
	defer file.Close()
	if info, err := file.Stat(); err == nil && info.IsDir() {
		return o.openFolder(name)
	}
	return o.open(name, file, 0)
}

func (o *opener) openFolder(name string) error {
	return fs.WalkDir(os.DirFS(name), ".", func(member string, entry fs.DirEntry, err error) error {
		if err != nil || member == "." {
			return err
		}
		skips := o.skips(member)
		if skips && entry.IsDir() {
			return fs.SkipDir
		}
		if skips || entry.IsDir() {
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

var (
	documentNames      = []string{"readme", "license", "licence", "notice", "changelog"}
	documentExtensions = []string{".md", ".pdf", ".html", ".png", ".md5", ".sha256", ".rarebit"}
)

// skips reports whether a member of a folder or archive is hidden or a document, and counts it.
func (o *opener) skips(member string) bool {
	name := strings.ToLower(path.Base(member))
	extension := path.Ext(name)
	hidden := strings.HasPrefix(name, ".") || strings.HasPrefix(name, "_") || strings.HasPrefix(member, "__MACOSX")
	document := slices.Contains(documentNames, strings.TrimSuffix(name, extension)) || slices.Contains(documentExtensions, extension)
	if hidden || document {
		o.skipped++
	}
	return hidden || document
}

func (o *opener) newFile(name string, r io.Reader, depth int) *File {
	f := &File{Planner: o.Planner, Source: &Source{Name: cell.Clean(name), Input: o.input}, Reader: bufio.NewReader(r), stream: o.stream}
	f.disk, _ = r.(*os.File)
	if depth == 0 {
		f.Part = o.Part
	}
	return f
}

// open reads one stream, whose format comes from its first bytes.
func (o *opener) open(name string, r io.Reader, depth int) error {
	if depth > maxWrapping {
		return fault.InFile(name, fault.Errorf("archives are nested %w of %d; unpack it first", fault.ErrLimit, maxWrapping))
	}
	if depth > 0 && o.Part.Index > 0 { // what is packed goes whole to the first part
		return nil
	}
	err := o.read(o.newFile(name, r, depth), depth)
	if o.ctx.Err() != nil {
		return err
	}
	return fault.InFile(name, err)
}

const tarMagicAt = 257

// peek returns enough of a file's start to tell its format, but does not wait for more than a line: a live log may pause there.
func peek(r *bufio.Reader) (string, error) {
	head, err := r.Peek(4)
	for err == nil && len(head) < tarMagicAt+len("ustar") && bytes.IndexByte(head, '\n') < 0 {
		head, err = r.Peek(len(head) + 1)
	}
	if err != nil && !errors.Is(err, io.EOF) {
		return "", Damaged(err)
	}
	head, _ = r.Peek(min(r.Buffered(), 512)) // it is there
	return string(head), nil
}

func startsWithAny(head string, magics ...string) bool {
	return slices.ContainsFunc(magics, func(magic string) bool { return strings.HasPrefix(head, magic) })
}

func (o *opener) read(f *File, depth int) error {
	head, err := peek(f.Reader)
	if err != nil {
		return err
	}
	if o.TextOnly {
		return f.readText(head)
	}
	for _, format := range o.Formats {
		if format.Magic != "" && strings.HasPrefix(head, format.Magic) {
			return format.Read(f)
		}
	}
	name := f.Source.Name
	switch {
	case startsWithAny(head, "\x1f\x8b"):
		inner, err := gzip.NewReader(f.Reader)
		if err != nil {
			return Damaged(err)
		}
		return o.open(name, inner, depth+1)
	case startsWithAny(head, "\x28\xb5\x2f\xfd"):
		inner, err := zstd.NewReader(f.Reader, zstd.WithDecoderMaxWindow(128<<20))
		if err != nil {
			return Damaged(err)
		}
		defer inner.Close()
		return o.open(name, inner, depth+1)
	case startsWithAny(head, "BZh") && len(head) > 3 && cell.IsDigit(head[3]):
		return o.open(name, bzip2.NewReader(f.Reader), depth+1)
	case startsWithAny(head, "PK\x03\x04"):
		return f.Seekable(func(file io.ReaderAt, size int64) error { return o.openZip(name, file, size, depth) })
	case len(head) > tarMagicAt && strings.HasPrefix(head[tarMagicAt-1:], "\x00ustar"):
		return o.openTar(name, tar.NewReader(f.Reader), depth)
	case startsWithAny(head, "\xfd7zXZ", "7z\xbc\xaf", "Rar!"):
		return Unreadable("xz, 7z and rar are not supported; unpack it, or pipe it in")
	case startsWithAny(head, "\xd4\xc3\xb2\xa1", "\xa1\xb2\xc3\xd4", "\x4d\x3c\xb2\xa1"),
		startsWithAny(head, "\n\r\r\n") && strings.Contains(head, "<+\x1a"):
		return Unreadable("this is a packet capture; turn it into flows with Zeek or Suricata first")
	}
	return f.readText(head)
}

func (o *opener) openZip(name string, file io.ReaderAt, size int64, depth int) error {
	archive, err := zip.NewReader(file, size)
	if err != nil {
		return Damaged(err)
	}
	slices.SortStableFunc(archive.File, func(a, b *zip.File) int { return strings.Compare(a.Name, b.Name) })
	for _, member := range archive.File {
		if member.Name == "[Content_Types].xml" || member.Name == "META-INF/manifest.xml" {
			return Unreadable("this is a spreadsheet's own format; save it as CSV")
		}
		if member.FileInfo().IsDir() || o.skips(member.Name) {
			continue
		}
		r, err := member.Open()
		if err != nil {
			return Damaged(err)
		}
		if err := cmp.Or(o.open(name+"/"+member.Name, r, depth+1), r.Close()); err != nil {
			return err
		}
	}
	return nil
}

func (o *opener) openTar(name string, archive *tar.Reader, depth int) error {
	for {
		member, err := archive.Next()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return Damaged(err)
		}
		if member.Typeflag != tar.TypeReg || o.skips(member.Name) {
			continue
		}
		if err := o.open(name+"/"+member.Name, archive, depth+1); err != nil {
			return err
		}
	}
}
