package slurm

import (
	"bytes"
	"context"
	"errors"
	"io"
	"os"
	"strconv"
)

// overlap is how much of what was copied is read again, to notice a file that a requeue has started afresh.
const overlap = 256

// output copies one of a job's files into the log as it grows.
type output struct {
	path   string
	offset int64
	last   []byte
	// failure is that of the last try.
	failure error
}

func (o *output) copyTo(ctx context.Context, log io.Writer, c client) {
	from, err := c.open(ctx, o.path, o.offset-int64(len(o.last)))
	if o.failure = err; err != nil {
		return
	}
	defer from.Close()
	again := make([]byte, len(o.last))
	if _, err := io.ReadFull(from, again); err != nil || !bytes.Equal(again, o.last) {
		o.offset, o.last = 0, nil
		o.copyTo(ctx, log, c)
		return
	}
	_, o.failure = io.Copy(io.MultiWriter(o, log), from)
}

// Write keeps count of what has been copied.
func (o *output) Write(p []byte) (int, error) {
	o.offset += int64(len(p))
	o.last = append(o.last, p[max(len(p)-overlap, 0):]...)
	o.last = o.last[max(len(o.last)-overlap, 0):]
	return len(p), nil
}

// open reads a file where the job's commands run. It opens it anew each time, as a network file system needs.
func (c client) open(ctx context.Context, path string, offset int64) (io.ReadCloser, error) {
	if len(c.prefix) > 0 {
		rest, err := c.run(ctx, "tail", "-c", "+"+strconv.FormatInt(offset+1, 10), path)
		return io.NopCloser(bytes.NewReader(rest)), err
	}
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return nil, errors.New("it is not a regular file")
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	_, _ = file.Seek(offset, io.SeekStart) // a regular file can always be sought
	return file, nil
}
