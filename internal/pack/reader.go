package pack

import "fmt"

// Reader reads bytes that nothing has checked. The first error sticks, and
// every later read returns a zero.
type Reader struct {
	// Rest is what has not been read.
	Rest string
	Err  error
}

// Check stops the reader if err is not nil.
func (r *Reader) Check(err error) {
	if err != nil {
		r.stop(err)
	}
}

//go:noinline
func (r *Reader) stop(err error) {
	if r.Err == nil {
		r.Err, r.Rest = err, ""
	}
}

// Fail stops the reader with a reason.
//
//go:noinline
func (r *Reader) Fail(why string, args ...any) { r.stop(fmt.Errorf(why, args...)) }

// Missing stops the reader for want of something.
//
//go:noinline
func (r *Reader) Missing(what string) {
	if r.Err == nil {
		r.Fail("%s is missing %d bytes before the end of a section", what, len(r.Rest))
	}
}

// End returns the first error, or one for bytes left over.
//
//go:noinline
func (r *Reader) End() error {
	if r.Rest != "" {
		r.Fail("%d bytes follow its end", len(r.Rest))
	}
	return r.Err
}

// Peek returns the class of the next token.
func (r *Reader) Peek() Class {
	if r.Rest == "" {
		return Invalid
	}
	return ClassOf(r.Rest[0])
}

var classNames = [...]string{"", "nil", "a bool", "an int", "a float", "a string", "bytes", "a list", "a map", "a link"}

// Token reads a token of the given class.
func (r *Reader) Token(class Class) Token {
	t, rest := Next(r.Rest)
	if t.Class != class {
		r.Missing(classNames[class])
		return Token{}
	}
	r.Rest = rest
	return t
}

// Text reads a str.
func (r *Reader) Text() (text string) {
	if s := r.Rest; s != "" && s[0]&^31 == FixText && int(s[0]&31) < len(s) {
		text, r.Rest = cut(s[1:], int(s[0]&31))
		return text
	}
	return r.Token(String).Text
}

// Int reads an int within 64 signed bits.
func (r *Reader) Int() int64 {
	t := r.Token(Integer)
	if int64(t.Bits) < 0 && !t.Negative {
		r.Missing("a 64-bit int")
	}
	return int64(t.Bits)
}

// Len reads the start of a List or a Map.
//
//go:noinline
func (r *Reader) Len(class Class) int { return int(r.Token(class).Bits) }

// Skip passes over n values of any shape.
func (r *Reader) Skip(n int) {
	for left := int64(n); left > 0 && r.Err == nil; left-- {
		if s := r.Rest; s != "" && fixedSize[s[0]] > 0 && int(fixedSize[s[0]]) <= len(s) {
			r.Rest = s[fixedSize[s[0]]:]
			continue
		}
		t, rest := Next(r.Rest)
		switch t.Class {
		case Invalid:
			r.Missing("a value")
		case List:
			left += int64(t.Bits)
		case Map:
			left += 2 * int64(t.Bits)
		}
		r.Rest = rest
	}
}

// Key reads one fixed key of a map.
func (r *Reader) Key(name string) {
	if r.Text() != name {
		r.Fail("the key %q is missing", name)
	}
}

// KeyAfter reads key number i of a map. Keys ascend, which also rules out duplicates.
func (r *Reader) KeyAfter(i int, previous string) string {
	key := r.Text()
	if i > 0 && key <= previous {
		r.Fail("the key %.40q is out of order", key)
	}
	return key
}

// ReadMap reads n entries whose keys are text.
func ReadMap[E any](r *Reader, n int, read func() E) map[string]E {
	m, key := map[string]E{}, ""
	for i := 0; i < n && r.Err == nil; i++ {
		key = r.KeyAfter(i, key)
		m[key] = read()
	}
	return m
}
