package lines

import (
	"archive/zip"
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/klauspost/compress/gzip"
)

// The limits. Past one, reading stops with an error.
const (
	// MaxLogBytes bounds a plain log.
	MaxLogBytes = 2 << 30
	// MaxLogLines bounds its lines, so that a small archive of very short ones cannot take minutes.
	MaxLogLines = 50_000_000
	// MaxUnpackedBytes bounds what a gzip file, or all the logs of a zip, unpack to.
	MaxUnpackedBytes = 2 << 30
	// MaxZipFiles bounds the number of files in a zip.
	MaxZipFiles = 20_000
	// MaxPipedZipBytes bounds a zip that comes through a pipe, which must be held in memory.
	MaxPipedZipBytes = 16 << 20

	maxZipIndexBytes = 4 << 20
)

var (
	errTooLong      = fmt.Errorf("it is longer than the limit of %d GiB; give the failed step's part of it", MaxLogBytes>>30)
	errTooManyLines = fmt.Errorf("it has more than the limit of %d million lines; give the failed step's part of it", MaxLogLines/1_000_000)
	errUnpacksTo    = fmt.Errorf("it unpacks to more than the limit of %d GiB; unpack it, and give the failed job's log", MaxUnpackedBytes>>30)
	errTooManyLogs  = fmt.Errorf("the zip lists more than the limit of %d files; unpack it, and give the failed job's log", MaxZipFiles)
)

// ReadFile is Read for a file that may also be gzipped, or be a run's zip.
func ReadFile(file io.Reader, handler Handler) error {
	whole := wholeFile(file)
	buffered := bufio.NewReader(file)
	magic, err := buffered.Peek(4)
	switch {
	case err != nil && !errors.Is(err, io.EOF):
		return err
	case strings.HasPrefix(string(magic), "\x1f\x8b"):
		return readGzip(buffered, handler)
	case strings.HasPrefix(string(magic), "PK\x03\x04") || strings.HasPrefix(string(magic), "PK\x05\x06"):
		if whole == nil {
			if whole, err = holdPiped(buffered); err != nil {
				return err
			}
		}
		return readZip(whole, handler)
	case whole != nil && whole.Size() > MaxLogBytes:
		return errTooLong
	}
	return Read(buffered, handler)
}

// wholeFile gives random access to file, or nil for a pipe.
func wholeFile(file io.Reader) *io.SectionReader {
	random, ok := file.(interface {
		io.ReaderAt
		io.Seeker
	})
	if !ok {
		return nil
	}
	start, startErr := random.Seek(0, io.SeekCurrent)
	end, endErr := random.Seek(0, io.SeekEnd)
	if _, err := random.Seek(start, io.SeekStart); errors.Join(startErr, endErr, err) != nil {
		return nil
	}
	return io.NewSectionReader(random, start, end-start)
}

func holdPiped(pipe io.Reader) (*io.SectionReader, error) {
	held := make([]byte, MaxPipedZipBytes+1)
	n, err := fill(pipe, held)
	switch {
	case err == nil || n > MaxPipedZipBytes:
		return nil, fmt.Errorf("a zip from a pipe may be at most %d MiB; save it, and give the file's name", MaxPipedZipBytes>>20)
	case !errors.Is(err, io.EOF):
		return nil, err
	}
	return io.NewSectionReader(bytes.NewReader(held), 0, int64(n)), nil
}

func readGzip(file io.Reader, handler Handler) error {
	unpacked, err := gzip.NewReader(file)
	if err == nil {
		err = Read(unpacked, handler)
	}
	switch {
	case errors.Is(err, errTooLong):
		return errUnpacksTo
	case errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, gzip.ErrHeader) || errors.Is(err, gzip.ErrChecksum):
		return fmt.Errorf("the gzip file is cut short or damaged; download it again: %w", err)
	}
	return err
}

// rationed refuses to read more than is left, which bounds the memory that a zip's index takes.
type rationed struct {
	io.ReaderAt
	left int64
}

func (r *rationed) ReadAt(buffer []byte, offset int64) (int, error) {
	if r.left -= int64(len(buffer)); r.left < 0 {
		return 0, errTooManyLogs
	}
	return r.ReaderAt.ReadAt(buffer, offset)
}

func readZip(file *io.SectionReader, handler Handler) error {
	source := &rationed{file, maxZipIndexBytes}
	archive, err := zip.NewReader(source, file.Size())
	switch {
	case errors.Is(err, errTooManyLogs) || err == nil && len(archive.File) > MaxZipFiles:
		return errTooManyLogs
	case err != nil:
		return fmt.Errorf("the zip is cut short or damaged; download it again: %w", err)
	}
	source.left = 1 << 62
	jobs := jobsIn(archive.File)
	// archive/zip refuses a file that unpacks to more than it declares.
	var declared uint64
	for _, job := range jobs {
		for _, part := range job.parts {
			declared += min(part.UncompressedSize64, MaxUnpackedBytes+1)
		}
	}
	if declared > MaxUnpackedBytes {
		return errUnpacksTo
	}
	read := ErrEmpty
	for _, job := range jobs {
		handler.Job(job.name)
		for _, part := range job.parts {
			switch err := readZipped(part, handler); {
			case err == nil:
				read = nil
			case !errors.Is(err, ErrEmpty) && !errors.Is(err, ErrBinary):
				return fmt.Errorf("%q in the zip: %w", part.Name, err)
			}
		}
	}
	return read
}

func readZipped(file *zip.File, handler Handler) error {
	log, err := file.Open()
	if err != nil {
		return err
	}
	defer log.Close()
	_, name := numbered(file.Name)
	handler.Step(name, "")
	return Read(log, handler)
}

type zippedJob struct {
	name  string
	parts []*zip.File
}

// jobsIn finds the jobs of a run's zip: "0_job.txt" holds a whole job, and "job/3_step.txt" one of its steps again.
func jobsIn(files []*zip.File) []zippedJob {
	var jobs []zippedJob
	var folders []string
	whole, inFolder := map[string]bool{}, map[string][]*zip.File{}
	for _, file := range files {
		folder, base := path.Split(file.Name)
		_, name := numbered(base)
		switch {
		case base == "" || base == "system.txt" || strings.HasPrefix(base, ".") || strings.HasPrefix(folder, "__MACOSX"):
		case folder == "":
			jobs, whole[name] = append(jobs, zippedJob{name, []*zip.File{file}}), true
		default:
			if inFolder[folder] == nil {
				folders = append(folders, folder)
			}
			inFolder[folder] = append(inFolder[folder], file)
		}
	}
	for _, folder := range folders {
		if name, parts := path.Base(folder), inFolder[folder]; !whole[name] {
			slices.SortStableFunc(parts, func(a, b *zip.File) int {
				first, _ := numbered(a.Name)
				second, _ := numbered(b.Name)
				return cmp.Compare(first, second)
			})
			jobs = append(jobs, zippedJob{name, parts})
		}
	}
	return jobs
}

func numbered(file string) (int, string) {
	base := strings.TrimSuffix(path.Base(file), ".txt")
	digits, name, _ := strings.Cut(base, "_")
	if number, err := strconv.Atoi(digits); err == nil {
		return number, name
	}
	return 0, base
}
