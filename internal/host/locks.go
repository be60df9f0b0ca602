package host

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/gofrs/flock"

	"github.com/gpurerun/gpu-rerun/internal/pool"
)

// A run's place and its cards are one ticket: a numbered file that it keeps locked. The kernel
// ends that lock with the process, in whichever container it ran, so nothing has to expire.
const (
	ticketPrefix = "ticket-"
	// guardName is locked for the moment that it takes to read the tickets and change one.
	guardName      = "guard"
	guardLimit     = 5 * time.Second
	maxTicketBytes = 64 << 10
	// existing opens without O_CREAT, which Linux refuses for another user's file in a folder like /tmp.
	existing = os.O_RDONLY | syscall.O_NOFOLLOW | syscall.O_NONBLOCK
)

// ticket is what a run tells the others.
type ticket struct {
	number  int
	Run     pool.Run  `json:"run"`
	Arrived time.Time `json:"arrived"`
	Need    pool.Size `json:"need"`
	// Wants are the locks of the cards that would suit it, and Holds those that it has.
	Wants []string `json:"wants"`
	Holds []string `json:"holds"`
}

// locks is one run's use of the shared folder.
type locks struct {
	dir string
	own ticket
	// held is nil until the run has a ticket.
	held *flock.Flock
}

var errGuarded = errors.New("another run has stopped while it changed the tickets")

// update gives decide the other runs' tickets in order of arrival, and saves what it makes of the run's own.
func (l *locks) update(ctx context.Context, decide func(others []ticket)) error {
	guard, err := l.openGuard()
	if err != nil {
		return l.explain(err)
	}
	defer guard.Close()
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), guardLimit)
	defer cancel()
	if _, err := guard.TryLockContext(ctx, 5*time.Millisecond); ctx.Err() != nil {
		return errGuarded
	} else if err != nil {
		return l.explain(err)
	}
	tickets, highest, err := l.read(true)
	isOwn := func(t ticket) bool { return l.held != nil && t.number == l.own.number }
	if err == nil && !slices.ContainsFunc(tickets, isOwn) {
		err = l.join(highest + 1)
	}
	if err != nil {
		return l.explain(err)
	}
	decide(slices.DeleteFunc(tickets, isOwn))
	text, _ := json.Marshal(l.own) // plain structs always encode
	return l.explain(os.WriteFile(l.held.Path(), text, 0))
}

func (l *locks) explain(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("cannot use the lock folder %s (%w); set lock-dir to a local folder that every job's user may write to", l.dir, err)
}

func (l *locks) openGuard() (*flock.Flock, error) {
	if _, err := os.Stat(l.dir); errors.Is(err, fs.ErrNotExist) {
		// Any user may add a ticket, and remove a dead one.
		if err := errors.Join(os.MkdirAll(l.dir, 0o755), unlessAnothers(os.Chmod(l.dir, 0o777))); err != nil {
			return nil, err
		}
	}
	path := filepath.Join(l.dir, guardName)
	if err := create(path); err != nil && !errors.Is(err, fs.ErrExist) {
		return nil, err
	}
	return flock.New(path, flock.SetFlag(existing)), nil
}

// unlessAnothers allows for another user's run having made the folder in the same moment.
func unlessAnothers(err error) error {
	if errors.Is(err, fs.ErrPermission) {
		return nil
	}
	return err
}

// create makes a file that everyone can read, whatever the umask is.
func create(path string) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	if err != nil {
		return err
	}
	return errors.Join(file.Chmod(0o644), file.Close())
}

func (l *locks) join(number int) error {
	l.leave()
	path := filepath.Join(l.dir, ticketPrefix+strconv.Itoa(number))
	if err := create(path); err != nil {
		return err
	}
	l.own.number, l.held = number, flock.New(path, flock.SetFlag(existing))
	return l.held.Lock()
}

// leave ends the turn. Whoever next reads the tickets removes the file.
func (l *locks) leave() {
	if l.held != nil {
		_ = l.held.Close() // the lock ends with the process in any case
		l.held = nil
	}
}

// read gives the tickets of the runs that live, and the highest number of any. Only the guard's holder may tidy.
func (l *locks) read(tidy bool) (tickets []ticket, highest int, err error) {
	files, err := os.ReadDir(l.dir)
	if err != nil {
		return nil, 0, err
	}
	for _, file := range files {
		digits, isTicket := strings.CutPrefix(file.Name(), ticketPrefix)
		number, err := strconv.Atoi(digits)
		if !isTicket || err != nil || !file.Type().IsRegular() {
			continue
		}
		path := filepath.Join(l.dir, file.Name())
		t, alive, err := readTicket(path)
		switch highest, t.number = max(highest, number), number; {
		case errors.Is(err, fs.ErrNotExist):
		case err != nil:
			return nil, 0, err
		case alive:
			tickets = append(tickets, t)
		case tidy:
			_ = os.Remove(path) // in a sticky folder, its owner's next run does
		}
	}
	slices.SortFunc(tickets, func(a, b ticket) int { return a.number - b.number })
	return tickets, highest, nil
}

// heldCards is for noticing a change, so an error is left to the next look.
func (l *locks) heldCards() (cards []string) {
	tickets, _, _ := l.read(false)
	for _, t := range tickets {
		cards = append(cards, t.Holds...)
	}
	return cards
}

func readTicket(path string) (t ticket, alive bool, err error) {
	probe := flock.New(path, flock.SetFlag(existing))
	defer probe.Close()
	if free, err := probe.TryRLock(); free || err != nil {
		return t, false, err
	}
	file, err := os.OpenFile(path, existing, 0)
	if err != nil {
		return t, false, err
	}
	defer file.Close()
	_ = json.NewDecoder(io.LimitReader(file, maxTicketBytes)).Decode(&t) // one that cannot be read asks for nothing
	return t, true, nil
}
