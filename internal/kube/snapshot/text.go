package snapshot

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"regexp"

	"github.com/klauspost/compress/gzip"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/gpurerun/gpu-rerun/internal/kube/wire"
)

// maxSnapshotBytes limits a file, packed and unpacked.
const maxSnapshotBytes int64 = 4 << 30

// maxGzipGrowth is several times what a dump of identical pods reaches.
const maxGzipGrowth = 500

const sniffBytes = 4096

var (
	errSnapshotTooLarge = fmt.Errorf("it is over the limit of %d GiB, unpacked; leave out finished pods with `--field-selector`, or read the live cluster", maxSnapshotBytes>>30)
	errGzipGrowth       = fmt.Errorf("it unpacks to over the limit of %d times its size; if it is a real dump, unpack it first", maxGzipGrowth)
	errEmpty            = errors.New("it is empty; check that " + saveCommand + " succeeded")
	errTruncated        = errors.New("it is truncated: it ends before its last object or list does; save it again")
	byteOrderMark       = []byte("\ufeff")
)

// snapshotText unpacks r and turns it into UTF-8.
func snapshotText(ctx context.Context, r io.Reader) (*bufio.Reader, error) {
	packed := bufio.NewReader(r)
	r = packed
	if magic, _ := packed.Peek(2); bytes.Equal(magic, []byte{0x1f, 0x8b}) {
		var err error
		if r, err = unpack(packed); err != nil {
			return nil, err
		}
	}
	r = wire.Limited(r, maxSnapshotBytes, errSnapshotTooLarge)
	encoded := bufio.NewReader(wire.ReaderFunc(func(p []byte) (int, error) {
		if err := ctx.Err(); err != nil {
			return 0, err
		}
		return r.Read(p)
	}))
	head, err := encoded.Peek(2)
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	return bufio.NewReaderSize(asUTF8(encoded, head), 64<<10), nil
}

func unpack(packed io.Reader) (io.Reader, error) {
	var in, out int64
	unpacked, err := gzip.NewReader(wire.ReaderFunc(func(p []byte) (int, error) {
		n, err := packed.Read(p)
		in += int64(n)
		return n, err
	}))
	return wire.ReaderFunc(func(p []byte) (int, error) {
		n, err := unpacked.Read(p)
		if out += int64(n); out > maxGzipGrowth*in {
			return 0, errGzipGrowth
		}
		return n, err
	}), err
}

// asUTF8 decodes UTF-16, which without a byte order mark shows in the zero half of its first character.
func asUTF8(r io.Reader, head []byte) io.Reader {
	switch {
	case len(head) < 2:
		return r
	case head[0] == 0xff && head[1] == 0xfe, head[0] != 0 && head[1] == 0:
		return transform.NewReader(r, unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewDecoder())
	case head[0] == 0xfe && head[1] == 0xff, head[0] == 0 && head[1] != 0:
		return transform.NewReader(r, unicode.UTF16(unicode.BigEndian, unicode.UseBOM).NewDecoder())
	}
	return r
}

var (
	// kubectlNoise is what kubectl writes to standard error on its way to success.
	kubectlNoise = regexp.MustCompile(`^(Warning: |[IWE]\d{4} \d\d:\d\d:\d\d).*\n`)
	// jsonOpening tells JSON from YAML in flow style, whose keys have no quotes.
	jsonOpening = regexp.MustCompile(`^(\[|\{\s*("|\}|$))`)
)

// lookalikes are what people save by mistake, known by how they begin.
var lookalikes = []struct {
	opening *regexp.Regexp
	what    string
}{
	{regexp.MustCompile(`^(NAMESPACE|NAME|LAST SEEN)(\s{2,}|\t| [A-Z]+\b|\r?\n)|^[a-z0-9][a-z0-9./-]* {2,}\S+ {2,}\S`), "a table printed by `kubectl get`, not JSON or YAML"},
	{regexp.MustCompile(`^Name: +\S`), "the output of `kubectl describe`, not JSON or YAML"},
	{regexp.MustCompile(`^(node|pod)/\S+\r?\n`), "the output of `kubectl get -o name`, not JSON or YAML"},
	{regexp.MustCompile(`^(Error from server|error: |Unable to connect|The connection to the server|No resources found)`), "an error message from kubectl"},
	{regexp.MustCompile(`^PK\x03\x04`), "a zip archive, which must be unpacked first"},
	{regexp.MustCompile("^```"), "inside a Markdown code fence, which must be removed"},
	{regexp.MustCompile(`^<`), "HTML or XML, not JSON or YAML"},
	{regexp.MustCompile(`^k8s\x00`), "protobuf, not JSON or YAML"},
	{regexp.MustCompile(`\x00`), "binary data, not JSON or YAML"},
}

// sniff skips what comes before the first document, and reports whether that is JSON.
func sniff(text *bufio.Reader) (isJSON bool, err error) {
	for skipped := 0; skipped <= wire.MaxObjectBytes; {
		head, err := text.Peek(sniffBytes)
		if err != nil && !errors.Is(err, io.EOF) {
			return false, err
		}
		content := bytes.TrimSpace(head)
		skip := len(kubectlNoise.Find(head))
		switch blank := head[:len(head)-len(bytes.TrimLeft(head, " \t\r\n"))]; {
		case len(head) == 0:
			return false, errEmpty
		case bytes.HasPrefix(head, byteOrderMark):
			skip = len(byteOrderMark)
		case len(content) == 0:
			skip = len(head)
		case len(blank) > 0:
			skip = bytes.LastIndexByte(blank, '\n') + 1 // YAML needs its first line's indentation
		}
		if skip == 0 {
			return jsonOpening.Match(content), refuseLookalike(head)
		}
		_, _ = text.Discard(skip) // cannot fail: these bytes were peeked
		skipped += skip
	}
	return false, wire.ErrObjectTooLarge
}

func refuseLookalike(head []byte) error {
	for _, lookalike := range lookalikes {
		if lookalike.opening.Match(head) {
			return fmt.Errorf("it is %s; save the cluster with %s", lookalike.what, saveCommand)
		}
	}
	return nil
}
