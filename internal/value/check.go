package value

import (
	"errors"
	"math"
	"unicode/utf8"

	"github.com/carryover-go/carryover/internal/limit"
	"github.com/carryover-go/carryover/internal/pack"
	"github.com/carryover-go/carryover/internal/shape"
)

// ErrTooDeep refuses a value that could not be read back.
var ErrTooDeep = errors.New("it is over the limit of 10,000 levels of nesting")

// Check reads one value of a stored shape from bytes that nothing has checked.
// It allocates nothing for canonical bytes, whatever lengths they claim.
func Check(r *pack.Reader, s *shape.Shape) Value {
	if r.Err != nil {
		return Value{}
	}
	if plain(s.Kind, r.Rest) > 0 {
		v, rest := Read(s, r.Rest)
		r.Rest = rest
		return v
	}
	c := checker{r: r}
	data := c.take(s)
	if r.Err != nil {
		return Value{}
	}
	return Packed(s, data)
}

// checker's methods return the bytes left, which after an error is none.
type checker struct {
	r      *pack.Reader
	longer bool // some token is not in its shortest form

	graph        *GraphChecker // nil if there can be no links
	inKey, inAny bool
	height       int
}

// take reads one whole value from the reader, and returns its canonical bytes.
func (c *checker) take(s *shape.Shape) string {
	start := c.r.Rest
	rest := c.value(s, start, 0)
	if c.r.Err != nil {
		return ""
	}
	c.r.Rest = rest
	data := start[:len(start)-len(rest)]
	if c.longer {
		return pack.Shorten(data)
	}
	return data
}

//go:noinline
func (c *checker) missing(what, data string) string {
	if c.r.Err == nil {
		c.r.Rest = data
		c.r.Missing(what)
	}
	return ""
}

// plain measures the commonest scalars by their first bytes alone, or returns 0.
func plain(k shape.Kind, data string) int {
	if len(data) < 32 {
		return 0
	}
	switch code := data[0]; k {
	case shape.Int, shape.Int32, shape.Uint16, shape.Uint32, shape.Uint64:
		if code == pack.Uint8+1 && data[1] != 0 {
			return 3
		}
		fallthrough
	case shape.Int16, shape.Uint8:
		if code == pack.Uint8 && data[1] >= 128 {
			return 2
		}
		fallthrough
	case shape.Int8:
		if code < 128 {
			return 1
		}
	case shape.Bool:
		if code&^1 == pack.False {
			return 1
		}
	case shape.Float:
		if code == pack.Float64 && data[1]&0x7f != 0x7f {
			return 9
		}
	case shape.Float32:
		if code == pack.Float32 && data[1]&0x7f != 0x7f {
			return 5
		}
	case shape.String:
		if code&^31 == pack.FixText && IsASCII(data[1:1+code&31]) {
			return 1 + int(code&31)
		}
	}
	return 0
}

// IsASCII is a quick first test for valid UTF-8, for short text.
func IsASCII(s string) bool {
	var all byte
	for i := range len(s) {
		all |= s[i]
	}
	return all < utf8.RuneSelf
}

func (c *checker) value(s *shape.Shape, data string, depth int) string {
	c.height = max(c.height, depth)
	switch {
	case depth > limit.Nesting:
		c.r.Check(ErrTooDeep)
		return ""
	case data != "" && IsLink(s, data):
		return c.link(s, data, depth, false)
	case s.Kind == shape.Record:
		data = c.start(len(s.Members), data)
		for i := range s.Members {
			field := s.Members[i].Shape
			if size := plain(field.Kind, data); size > 0 {
				data = data[size:]
			} else if data = c.value(field, data, depth+1); c.r.Err != nil {
				return ""
			}
		}
		return data
	case s.Kind == shape.List:
		if data != "" && data[0]&^15 == pack.FixList {
			return c.elements(s.Elem, int(data[0]&15), data[1:], depth+1)
		}
		t, rest := c.token(pack.List, s, data)
		return c.elements(s.Elem, int(t.Bits), rest, depth+1)
	case s.Kind == shape.Array:
		return c.elements(s.Elem, s.Len, c.start(s.Len, data), depth+1)
	case s.Kind == shape.Map:
		return c.entries(s, data, depth+1)
	case s.Kind.IsNullable():
		return c.nullable(s, data, depth)
	}
	return c.scalar(s, data)
}

// holdsSharedMap reports whether a link at an optional is its content, which has no
// bytes of its own before it.
func holdsSharedMap(s *shape.Shape, link string) bool {
	return s.Kind == shape.Optional && s.Elem.Kind == shape.Map && len(link) > 1 && pack.LinkKind(link[1]) == pack.Shared
}

func (c *checker) token(class pack.Class, s *shape.Shape, data string) (pack.Token, string) {
	t, rest := pack.Next(data)
	if t.Class != class {
		return pack.Token{}, c.missing(s.WithArticle(), data)
	}
	c.longer = c.longer || !t.Shortest
	return t, rest
}

// start reads the start of an array that must have n elements.
func (c *checker) start(n int, data string) string {
	if n < 16 && data != "" && data[0] == pack.FixList|byte(n) {
		return data[1:]
	}
	t, rest := pack.Next(data)
	if t.Class != pack.List || t.Bits != uint64(n) || n == 0 {
		return c.missing("an array of the right length", data)
	}
	c.longer = c.longer || !t.Shortest
	return rest
}

func (c *checker) elements(elem *shape.Shape, n int, data string, depth int) string {
	k := elem.Base()
	for range n {
		if size := plain(k, data); size > 0 {
			data = data[size:]
		} else if data = c.value(elem, data, depth); c.r.Err != nil {
			return ""
		}
	}
	return data
}

func (c *checker) entries(s *shape.Shape, data string, depth int) string {
	t, data := c.token(pack.Map, s, data)
	var previous string
	for range t.Bits {
		key, wasInKey := data, c.inKey
		c.inKey = true
		data = c.elements(s.Key, 1, data, depth)
		c.inKey = wasInKey
		if c.r.Err != nil {
			return ""
		}
		if previous != "" && !ascends(s.Key.Kind, previous, key) {
			c.outOfOrder(s.Key, key[:len(key)-len(data)])
			return ""
		}
		previous, data = key, c.elements(s.Elem, 1, data, depth)
	}
	return data
}

func (c *checker) outOfOrder(s *shape.Shape, key string) {
	if pack.HasLink(key) {
		c.r.Fail("a key that holds a link is out of order")
		return
	}
	c.r.Fail("the key %.40v is out of order", Packed(s, key))
}

// ascends is pack.Compare(a, b) < 0, with the commonest keys spelled out.
func ascends(k shape.Kind, a, b string) bool {
	switch k {
	case shape.String:
		x, _ := pack.Text(a)
		y, _ := pack.Text(b)
		return x < y
	case shape.Int:
		x, _ := pack.Int(a)
		y, _ := pack.Int(b)
		return int64(x) < int64(y)
	}
	return pack.Compare(a, b) < 0
}

func (c *checker) nullable(s *shape.Shape, data string, depth int) string {
	switch {
	case data == "":
		return c.missing(s.WithArticle(), data)
	case data[0] == pack.Nil:
		return data[1:]
	case s.Kind == shape.Optional:
		if s.Elem.Kind.IsNullable() {
			data, depth = c.start(1, data), depth+1
		}
		return c.value(s.Elem, data, depth)
	case s.Kind == shape.Union:
		t, rest := c.token(pack.Integer, s, c.start(2, data))
		if t.Bits >= uint64(len(s.Members)) {
			return c.missing("a variant", data)
		}
		variant := s.Members[t.Bits].Shape
		if rest != "" && IsLink(variant, rest) {
			return c.link(variant, rest, depth+1, true)
		}
		return c.value(variant, rest, depth+1)
	}
	if hasGoType(data) {
		return c.nullable(s, c.goType(data), depth)
	}
	t, _ := pack.Next(data)
	if t.Class == pack.Invalid || t.Class == pack.Bytes || t.Class == pack.Float && !Finite(math.Float64frombits(t.Bits)) {
		return c.missing("what JSON can hold", data)
	}
	wasInAny := c.inAny
	c.inAny = true
	data = c.value(ShapeOfAny(s.Kind, data), data, depth)
	c.inAny = wasInAny
	return data
}

func (c *checker) scalar(s *shape.Shape, data string) (rest string) {
	var t pack.Token
	sound := true
	switch k := s.Base(); {
	case k.IsInt():
		t, rest = c.token(pack.Integer, s, data)
		sound = k.Holds(t.Bits, t.Negative)
	case k.IsFloat():
		t, rest = c.token(pack.Float, s, data)
		sound = t.Class == pack.Float && (data[0] == pack.Float32) == (k == shape.Float32)
	case k == shape.Bool:
		_, rest = c.token(pack.Bool, s, data)
	case k == shape.Bytes:
		_, rest = c.token(pack.Bytes, s, data)
	case k == shape.String:
		if t, rest = c.token(pack.String, s, data); !utf8.ValidString(t.Text) {
			return c.missing("text in valid UTF-8", data)
		}
	default:
		rest = c.scalar(shape.Int.Shape(), c.start(3, data))
		t, rest = c.token(pack.Integer, s, rest)
		sound, rest = t.Bits < 1e9, c.scalar(shape.Int32.Shape(), rest)
	}
	if !sound {
		return c.missing(s.WithArticle(), data)
	}
	return rest
}
