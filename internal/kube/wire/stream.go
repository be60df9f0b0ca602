package wire

import (
	"context"
	"io"
)

// ReaderFunc makes a reader of a function.
type ReaderFunc func([]byte) (int, error)

func (f ReaderFunc) Read(p []byte) (int, error) { return f(p) }

// Limited fails with tooLarge once r has given more than left bytes.
func Limited(r io.Reader, left int64, tooLarge error) io.Reader {
	return ReaderFunc(func(p []byte) (int, error) {
		n, err := r.Read(p)
		if left -= int64(n); left < 0 {
			return 0, tooLarge
		}
		return n, err
	})
}

// Abandonable returns the result of work, or ctx's error as soon as it ends.
func Abandonable[T any](ctx context.Context, work func() (T, error)) (T, error) {
	var value, none T
	done := make(chan error, 1)
	go func() {
		var err error
		value, err = work()
		done <- err
	}()
	select {
	case err := <-done:
		return value, err
	case <-ctx.Done():
		return none, context.Cause(ctx)
	}
}

// MaxListBytes limits one list, unpacked.
const MaxListBytes int64 = 4 << 30
