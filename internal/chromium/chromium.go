//go:build unix

// Package chromium drives a headless Chromium for tests, over its DevTools pipe.
package chromium

import (
	"bufio"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"syscall"
	"testing"
	"time"
)

// Browser is a running Chromium. It is not safe for concurrent use.
type Browser struct {
	t       testing.TB
	cmd     *exec.Cmd
	in, out *os.File
	answers *bufio.Reader
	calls   int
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
func Start(t testing.TB, profile string) *Browser {
	theirIn, in, err := os.Pipe()
	check(t, err)
	out, theirOut, err := os.Pipe()
	check(t, err)
	args := []string{"--headless", "--remote-debugging-pipe", "--user-data-dir=" + profile, "--no-first-run",
		"--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-dev-shm-usage", "--no-proxy-server",
		"--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1", "--use-angle=swiftshader", "--enable-unsafe-swiftshader"}
	if os.Geteuid() == 0 {
		args = append(args, "--no-sandbox") // it will not start as root otherwise
	}
	b := &Browser{t: t, cmd: exec.Command("chromium", args...), in: in, out: out, answers: bufio.NewReader(out)}
	b.cmd.ExtraFiles, b.cmd.SysProcAttr = []*os.File{theirIn, theirOut}, &syscall.SysProcAttr{Setpgid: true}
	check(t, b.cmd.Start())
	theirIn.Close()
	theirOut.Close()
	t.Cleanup(b.Kill)
	return b
}

// Kill ends the browser and its children at once, as a crash would.
func (b *Browser) Kill() {
	if b.cmd.ProcessState == nil {
		_, _ = syscall.Kill(-b.cmd.Process.Pid, syscall.SIGKILL), b.cmd.Wait()
		b.in.Close()
		b.out.Close()
	}
}

// Params are the arguments of a DevTools method.
type Params map[string]any

func (b *Browser) call(session, method string, params Params, result any) {
	b.t.Helper()
	b.calls++
	request, err := json.Marshal(struct {
		ID      int    `json:"id"`
		Session string `json:"sessionId,omitempty"`
		Method  string `json:"method"`
		Params  Params `json:"params,omitempty"`
	}{b.calls, session, method, params})
	check(b.t, err)
	_, err = b.in.Write(append(request, 0))
	check(b.t, err)
	check(b.t, b.out.SetReadDeadline(time.Now().Add(5*time.Minute)))
	for {
		line, err := b.answers.ReadBytes(0)
		check(b.t, err)
		var answer struct {
			ID            int
			Result, Error json.RawMessage
		}
		if check(b.t, json.Unmarshal(line[:len(line)-1], &answer)); answer.ID != b.calls {
			continue
		} else if answer.Error != nil {
			b.t.Fatalf("%s: %s", method, answer.Error)
		} else if result != nil {
			check(b.t, json.Unmarshal(answer.Result, result))
		}
		return
	}
}

// Tab is one page.
type Tab struct {
	b       *Browser
	session string
}

// Open loads a page in a new tab.
func (b *Browser) Open(url string) Tab {
	var made struct{ TargetID, SessionID string }
	b.call("", "Target.createTarget", Params{"url": "about:blank"}, &made)
	b.call("", "Target.attachToTarget", Params{"targetId": made.TargetID, "flatten": true}, &made)
	tab := Tab{b, made.SessionID}
	tab.Go(url)
	return tab
}

// Go loads a page.
func (tab Tab) Go(url string) {
	tab.Call("Page.navigate", Params{"url": url})
	tab.Await(`document.readyState == "complete"`)
}

// Call calls a DevTools method.
func (tab Tab) Call(method string, params Params) { tab.b.call(tab.session, method, params, nil) }

// Eval returns the text of an expression's value, once any promise is settled.
func (tab Tab) Eval(expression string) string {
	tab.b.t.Helper()
	var answer struct {
		Result           struct{ Value any }
		ExceptionDetails json.RawMessage
	}
	tab.b.call(tab.session, "Runtime.evaluate", Params{"expression": expression, "awaitPromise": true, "returnByValue": true}, &answer)
	if answer.ExceptionDetails != nil {
		tab.b.t.Fatalf("%s: %s", expression, answer.ExceptionDetails)
	}
	return fmt.Sprint(answer.Result.Value)
}

// Await returns once an expression is true.
func (tab Tab) Await(condition string) {
	tab.b.t.Helper()
	for start := time.Now(); tab.Eval("Boolean("+condition+")") != "true"; time.Sleep(50 * time.Millisecond) {
		if time.Since(start) > 4*time.Minute {
			tab.b.t.Fatalf("%s never came true; the page has printed %s", condition, tab.Eval("globalThis.printed"))
		}
	}
}

// Screenshot returns what the tab shows, as a PNG.
func (tab Tab) Screenshot() []byte {
	var shot struct{ Data string }
	tab.b.call(tab.session, "Page.captureScreenshot", Params{"captureBeyondViewport": true}, &shot)
	png, err := base64.StdEncoding.DecodeString(shot.Data)
	check(tab.b.t, err)
	return png
}
