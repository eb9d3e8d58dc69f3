package cli

import "golang.org/x/sys/windows"

// enableEscapes turns on virtual terminal mode, without which a console prints
// the codes for colour and cursor movement as text. An old console has no such mode.
func enableEscapes(fd int) (restore func(), ok bool) {
	const wanted = windows.ENABLE_PROCESSED_OUTPUT | windows.ENABLE_VIRTUAL_TERMINAL_PROCESSING
	console := windows.Handle(fd)
	var mode uint32
	if windows.GetConsoleMode(console, &mode) != nil || windows.SetConsoleMode(console, mode|wanted) != nil {
		return func() {}, false
	}
	return func() { _ = windows.SetConsoleMode(console, mode) }, true
}
