package joblog

import (
	"bytes"
	"errors"
	"fmt"
	"io"
)

const (
	windowBytes = 256 << 10
	// Margin is how much of a cut line's neighbourhood is sure to be seen whole:
	// text within Margin of a cut lies at least Margin inside the next piece.
	Margin       = 4 << 10
	overlapBytes = 3 * Margin
)

// piece is a line as it was written, or a part of a very long one.
type piece struct {
	text            []byte
	number          int
	continued, more bool
}

// split calls take for each line, in windowBytes of memory. take may overwrite the text.
func split(source io.Reader, take func(piece)) error {
	buffer, overlap := make([]byte, windowBytes), make([]byte, overlapBytes)
	next := piece{number: 1}
	held, total := 0, int64(0)
	for {
		n, err := fill(source, buffer[held:])
		if total += int64(n); total > MaxLogBytes {
			return errTooLong
		}
		ended := errors.Is(err, io.EOF)
		if err != nil && !ended {
			return fmt.Errorf("reading stopped after %d bytes: %w", total, err)
		}
		rest := takeLines(buffer[:held+n], &next, take)
		if next.number > MaxLogLines {
			return errTooManyLines
		}
		if ended {
			next.text = rest
			take(next)
			return nil
		}
		if len(rest) < len(buffer) {
			held = copy(buffer, rest)
			continue
		}
		// A progress bar redraws one endless line: its last return is a safe place to cut.
		if end := bytes.LastIndexByte(rest, '\r'); end >= 0 {
			next.text = rest[:end]
			take(next)
			held, next.continued = copy(buffer, rest[end+1:]), false
			continue
		}
		copy(overlap, rest[len(rest)-overlapBytes:])
		take(piece{rest, next.number, next.continued, true})
		held, next.continued = copy(buffer, overlap), true
	}
}

func takeLines(text []byte, next *piece, take func(piece)) (rest []byte) {
	for {
		for len(text) > 0 && text[0] == '\n' {
			text, next.continued = text[1:], false
			next.number++
		}
		end := bytes.IndexByte(text, '\n')
		if end < 0 {
			return text
		}
		take(piece{text: text[:end], number: next.number, continued: next.continued})
		text = text[end:]
	}
}

// fill is io.ReadFull, but keeps the source's own io.ErrUnexpectedEOF apart from a plain end.
func fill(source io.Reader, buffer []byte) (n int, err error) {
	for n < len(buffer) && err == nil {
		var read int
		read, err = source.Read(buffer[n:])
		n += read
	}
	return n, err
}
