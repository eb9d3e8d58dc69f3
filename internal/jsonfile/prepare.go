package jsonfile

import (
	"bytes"
	"errors"

	"github.com/carryover-go/carryover/internal/limit"
)

// CheckLimits refuses UTF-8 JSON that is too large for [Parse].
func CheckLimits(text []byte) error {
	if _, fault := prepare(bytes.Clone(text)); fault != "" {
		return errors.New(fault)
	}
	return limit.CheckSize(int64(len(text)))
}

// prepare readies text for hujson. It finds where text is too deep or has too
// many values, since hujson recurses and allocates without bound. And it writes
// digits over a bare NaN or Infinity, which Python and Unity put in saves, so
// that they pass as numbers.
func prepare(text []byte) (offset int, fault string) {
	depth, values := 0, 0
	// Each key at the top, and each object in one parent, is a variable or more.
	var topKeys int
	var objects [limit.Depth + 2]int
	for i := 0; i < len(text); i++ {
		switch text[i] {
		case '"':
			for i++; i < len(text) && text[i] != '"'; i++ {
				if text[i] == '\\' {
					i++
				}
			}
		case '/':
			i += commentLen(text[i:]) - 1
		case '[', '{':
			if text[i] == '{' {
				objects[depth]++
			}
			depth, values = depth+1, values+1
			objects[depth] = 0
		case ']', '}':
			depth = max(depth-1, 0)
		case ':':
			if depth == 1 {
				topKeys++
			}
		case ',':
			values++
		case 'N', 'I':
			for _, word := range []string{"NaN", "Infinity"} {
				if bytes.HasPrefix(text[i:], []byte(word)) {
					copy(text[i:], "11111111"[:len(word)])
				}
			}
		}
		if depth > limit.Depth {
			return i, "the JSON is over the depth limit of 64 levels"
		}
		if err := limit.CheckCount(max(topKeys, objects[max(depth-1, 0)])); err != nil {
			return i, "the JSON is " + err.Error()
		}
		if values > limit.Values {
			return i, "the JSON is over the limit of 10,000,000 values"
		}
	}
	return 0, ""
}

// commentLen measures the comment that text starts with. Where there is none,
// or it never ends, hujson stops too, so the rest counts as comment.
func commentLen(text []byte) int {
	for _, marks := range [][2]string{{"//", "\n"}, {"/*", "*/"}} {
		if body, ok := bytes.CutPrefix(text, []byte(marks[0])); ok {
			_, rest, _ := bytes.Cut(body, []byte(marks[1]))
			return len(text) - len(rest)
		}
	}
	return len(text)
}
