//go:build android || (unix && !linux && !darwin)

package disk

import "errors"

// Older versions of Android kill a process that calls renameat2.
func exchange(_, _ string) error { return errors.ErrUnsupported }
