package persist

import (
	"context"
	"errors"
	"fmt"
)

var errNoFiles = fmt.Errorf("%w: there are no save files under WebAssembly", errors.ErrUnsupported)

func rebuild(Backend) (Recovery, error) { return Recovery{}, nil }

func wouldVanish(Backend) bool { return false }

func reopen(Backend, Options) (*switchover, Recovery, error) { return nil, Recovery{}, errNoFiles }

func mendedSlots(context.Context, Backend) ([]string, error) { return nil, nil }

func compactPath(string) error { return errNoFiles }

func recoverPath(string, bool) (Recovery, error) { return Recovery{}, errNoFiles }
