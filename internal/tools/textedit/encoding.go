package textedit

import (
	"bytes"
	"compress/gzip"
	"errors"
	"io"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"

	"hashboard.dev/hashboard/internal/render"
)

// byteOrderMarks has the encoding that each mark stands for. Each encoder writes its mark again.
var byteOrderMarks = map[string]encoding.Encoding{
	"\xef\xbb\xbf": unicode.UTF8BOM,
	"\xff\xfe":     unicode.UTF16(unicode.LittleEndian, unicode.UseBOM),
	"\xfe\xff":     unicode.UTF16(unicode.BigEndian, unicode.UseBOM),
}

// Decode returns a file as UTF-8, and a function that stores other text the way the file was stored.
// The file must be within the limits of package render.
func Decode(file []byte) (text []byte, encode func([]byte) ([]byte, error), err error) {
	var header *gzip.Header
	if reader, err := gzip.NewReader(bytes.NewReader(file)); err == nil {
		if file, err = io.ReadAll(reader); err != nil {
			return nil, nil, err
		}
		header = &reader.Header
	}
	stored := encoding.Nop
	for mark, named := range byteOrderMarks {
		if bytes.HasPrefix(file, []byte(mark)) {
			stored = named
		}
	}
	return render.DecodeText(file), func(text []byte) ([]byte, error) {
		encoded, err := stored.NewEncoder().Bytes(text)
		if err != nil || header == nil {
			return encoded, err
		}
		var packed bytes.Buffer
		writer := gzip.NewWriter(&packed)
		writer.Header = *header
		_, err = writer.Write(encoded)
		err = errors.Join(err, writer.Close())
		return packed.Bytes(), err
	}, nil
}
