//go:build linux

// Package chromium starts a headless Chromium for a test, and serves it pages on
// loopback. It wraps chromedp so that a failed action fails the test.
package chromium

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"syscall"
	"testing"
	"time"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"
)

// patience is how long one action may take. It allows for a busy machine.
const patience = 4 * time.Minute

// Browser is a running Chromium.
type Browser struct {
	t   testing.TB
	ctx context.Context
	// Kill ends the browser and its children at once, as a crash would.
	Kill func()
}

// NewProfile makes a folder for a browser's storage.
func NewProfile(t testing.TB) string {
	// Chromium's children may write here a moment after it ends, which would fail t.TempDir.
	profile, err := os.MkdirTemp("", "chromium")
	check(t, err)
	t.Cleanup(func() { _ = os.RemoveAll(profile) })
	return profile
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Start starts a browser that can reach loopback alone, and that ends with the test.
// chromedp turns the sandbox off for root only, for whom Chromium will not start otherwise.
func Start(t testing.TB, profile string) *Browser {
	t.Helper()
	allocator, kill := chromedp.NewExecAllocator(context.Background(),
		chromedp.Headless,
		chromedp.NoFirstRun,
		chromedp.UserDataDir(profile),
		chromedp.Flag("disable-background-networking", true),
		chromedp.Flag("disable-component-update", true),
		chromedp.Flag("disable-sync", true),
		chromedp.Flag("disable-quic", true),
		chromedp.Flag("disable-dev-shm-usage", true),
		chromedp.Flag("no-proxy-server", true),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"),
		// A game needs WebGL, which these provide without a graphics card.
		chromedp.Flag("use-angle", "swiftshader"),
		chromedp.Flag("enable-unsafe-swiftshader", true),
		chromedp.ModifyCmdFunc(killAsGroup),
	)
	t.Cleanup(kill)
	ctx, _ := chromedp.NewContext(allocator) // it ends with the allocator
	check(t, chromedp.Do(ctx))
	return &Browser{t: t, ctx: ctx, Kill: kill}
}

// killAsGroup leaves none of the browser's processes time to finish a write.
func killAsGroup(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
}

// Tab is one page, in a window of its own.
type Tab struct {
	t   testing.TB
	ctx context.Context
}

// Open loads a page in a new tab.
func (b *Browser) Open(url string) Tab {
	b.t.Helper()
	ctx, _ := chromedp.NewContext(b.ctx) // it ends with the browser
	check(b.t, chromedp.Do(ctx))
	tab := Tab{b.t, ctx}
	tab.Do(chromedp.Navigate(url))
	return tab
}

// In returns the same tab, whose failures end the given subtest.
func (tab Tab) In(t testing.TB) Tab { return Tab{t, tab.ctx} }

// Command makes an action of a DevTools command.
func Command[P, R any](command cdp.Command[P, R], params P) chromedp.Action[chromedp.Void] {
	return chromedp.Func(func(ctx context.Context, _ *chromedp.Target) error {
		_, err := chromedp.Call(ctx, command, params)
		return err
	})
}

func run[T any](tab Tab, action chromedp.Action[T]) (T, error) {
	ctx, cancel := context.WithTimeout(tab.ctx, patience)
	defer cancel()
	return chromedp.Run(ctx, action)
}

// Do runs actions in order.
func (tab Tab) Do(actions ...chromedp.Action[chromedp.Void]) {
	tab.t.Helper()
	_, err := run(tab, chromedp.Steps(actions...))
	check(tab.t, err)
}

// Eval returns the text of an expression's value, once any promise is settled.
func (tab Tab) Eval(expression string) string {
	tab.t.Helper()
	value, err := run(tab, chromedp.Evaluate[any](expression, chromedp.EvalAwaitPromise))
	if err != nil {
		tab.t.Fatalf("%s: %v", expression, err)
	}
	return fmt.Sprint(value)
}

// Await returns once an expression is true.
func (tab Tab) Await(condition string) {
	tab.t.Helper()
	poll := chromedp.Poll[chromedp.Void]("Boolean("+condition+")",
		chromedp.WithPollingInterval(20*time.Millisecond), chromedp.WithPollingTimeout(0))
	_, err := run(tab, poll)
	// A poll fails if it begins in a page that is being replaced.
	for attempt := 0; err != nil && !errors.Is(err, context.DeadlineExceeded) && attempt < 20; attempt++ {
		time.Sleep(250 * time.Millisecond)
		_, err = run(tab, poll)
	}
	if err != nil {
		tab.t.Fatalf("%s never came true: %v; the page has printed %s", condition, err, tab.Eval("globalThis.printed"))
	}
}

// Screenshot writes the whole page to a PNG file.
func (tab Tab) Screenshot(path string) {
	tab.t.Helper()
	png, err := run(tab, chromedp.FullScreenshot(100))
	check(tab.t, err)
	check(tab.t, os.WriteFile(path, png, 0o666))
}

// Close closes the tab as a player would, so the page gets its last events.
func (tab Tab) Close() {
	tab.t.Helper()
	check(tab.t, chromedp.Cancel(tab.ctx))
}

// Type enters text in the field that has the focus, as pasting it would.
func Type(text string) chromedp.Action[chromedp.Void] {
	return Command(input.InsertText, input.InsertTextParams{Text: text})
}
