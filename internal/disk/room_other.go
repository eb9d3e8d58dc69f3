//go:build unix && !linux && !darwin

package disk

import (
	"math"
	"os"
)

// Room cannot tell how much of the disk is free here.
func Room(*os.File) int64 { return math.MaxInt64 }
