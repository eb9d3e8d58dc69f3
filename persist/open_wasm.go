package persist

import (
	"context"
	"errors"

	"github.com/carryover-go/carryover/internal/errs"
)

var errNoFiles = errs.Errorf("%w: there are no save files under WebAssembly", errors.ErrUnsupported)

func rebuild(Backend) (Recovery, error) { return Recovery{}, nil }

type switchover struct{}

func (*File) follow(uint64) error { return errNoFiles }

func (*File) leaveReplaced() error { return nil }

func mendedSlots(context.Context, Backend) ([]string, error) { return nil, nil }

func compactPath(string) error { return errNoFiles }

func recoverPath(string, bool) (Recovery, error) { return Recovery{}, errNoFiles }
