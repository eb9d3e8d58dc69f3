package formula

import (
	"errors"
	"fmt"
	"math"
	"math/big"
	"reflect"
	"strings"
	"testing"

	"github.com/carryover-go/carryover/coerce"
)

func TestInputs(t *testing.T) {
	for src, want := range map[string]string{ // the required, then the optional
		`1`:                               "[] []",
		`$b + var("a") + $b + $a`:         "[b a] []",
		`$a ?? $b ?? $c`:                  "[c] [a b]",
		`($a ?? 0) + $a + ($b ?? 0)`:      "[a] [b]",
		`$a + ($a ?? 0)`:                  "[a] []",
		`map($a, {($b): #}[$c:$d]) ?? $e`: "[e] [a b c d]",
	} {
		if got := fmt.Sprint(mustParse(t, src).Inputs()); got != want {
			t.Errorf("%s: got %v, want %v", src, got, want)
		}
	}
}

func TestReadsOnlyWhatItReaches(t *testing.T) {
	vars := variables{"yes": valueOf(t, true), "n": valueOf(t, 1)}
	for src, want := range map[string]string{
		`$yes ? $n : $other`:   "yes n",
		`$yes or $other`:       "yes",
		`$n ?? $other`:         "n",
		`$none ?? $none ?? $n`: "none n",
		`map([], $other)`:      "",
		`map([1, 2], # + $n)`:  "n",
	} {
		var asked []string
		_, err := mustParse(t, src).Eval(func(name string) (coerce.Value, bool) {
			asked = append(asked, name)
			return vars.get(name)
		})
		if got := strings.Join(asked, " "); got != want || err != nil {
			t.Errorf("%s read %q with error %v, want %q", src, got, err, want)
		}
	}
}

func TestCanonical(t *testing.T) {
	// Equal within a group, different between groups.
	groups := [][]string{
		{`$a*100`, "( $a )\n* (100)", `var('a') * 100`},
		{`$a * 100.0`, `$a * 1e2`},
		{`1`}, {`1.0`}, {`"1"`, `'1'`}, {`true`}, {`"true"`}, {`$true`},
		{`0.0`}, {`-0.0`, `-(0.0)`},
		{`$a - $b - $c`, `($a - $b) - $c`}, {`$a - ($b - $c)`},
		{`$a and $b and $c`, `$a && ($b && $c)`}, {`$a and ($b or $c)`},
		{`$a ?? $b ?? 0`, `$a ?? ($b ?? 0)`},
		{`$a not in $b`, `!($a in $b)`},
		{`[]`}, {`{}`}, {`["a", 1]`}, {`{a: 1}`, `{"a": 1,}`, `{('a'): (1)}`},
		{`["a b"]`}, {`["a", "b"]`}, {`[[1], 2]`}, {`[[1, 2]]`},
		{`["a", $b]`}, {`{a: $b}`},
		{`$a[1]`}, {`$a[1:]`}, {`$a[:1]`},
		{`map($a, #)`}, {`map($a, #key)`}, {`filter($a, #)`},
	}
	seen := map[string]string{}
	for _, group := range groups {
		want := mustParse(t, group[0]).Canonical()
		if other, ok := seen[want]; ok {
			t.Errorf("%s and %s are both %s", other, group[0], want)
		}
		seen[want] = group[0]
		for _, src := range group[1:] {
			if got := mustParse(t, src).Canonical(); got != want {
				t.Errorf("%s is %s, but %s is %s", src, got, group[0], want)
			}
		}
	}
}

func TestErrorOffsets(t *testing.T) {
	for _, marked := range []string{
		`"é雀" + ‸nope()`, `"é雀" ‸- 1`, `"é雀" +‸`, `["é"]‸]`, `"é" + ‸'open`, "'é' +\n‸@",
		`'é' + ‸"` + "a\rb\"", "'é' + '‸\xff'", "1 +‸\u00a01", `map(['é'], ‸int(#))`, `{é: 1}‸['e']`, `true and ‸1`,
	} {
		f, err := Parse(strings.Replace(marked, "‸", "", 1))
		if err == nil {
			_, err = f.Eval(variables{}.get)
		}
		if fault, ok := errors.AsType[*Error](err); !ok || fault.Offset != strings.Index(marked, "‸") {
			t.Errorf("%q gave %#v", marked, err)
		}
	}
}

func TestEmptyResultKeepsItsType(t *testing.T) {
	for typ := coerce.IntList; typ <= coerce.StringMap; typ++ {
		for _, src := range []string{`$x`, `filter($x, false)`, `map($x, #)`, `rename($x, {})`} {
			if got, err := mustParse(t, src).Eval(variables{"x": typ.Zero()}.get); got != typ.Zero() {
				t.Errorf("%s of an empty %v gave a %v, %v", src, typ, got.Type(), err)
			}
		}
	}
}

func TestIntArithmeticIsExactOrAnError(t *testing.T) {
	edges := []int64{math.MinInt64}
	for _, n := range []int64{0, 1, 2, 3, 1 << 31, 1 << 32, 3037000499, 3037000500, 1<<53 + 1, 1 << 62, math.MaxInt64 - 1, math.MaxInt64} {
		edges = append(edges, n, -n)
	}
	for format, oracle := range map[string]func(z, x, y *big.Int) *big.Int{
		"%d + %d": (*big.Int).Add, "%d - %d": (*big.Int).Sub, "%d * %d": (*big.Int).Mul,
		"div(%d, %d)": (*big.Int).Quo, "%d %% %d": (*big.Int).Rem,
	} {
		for _, x := range edges {
			for _, y := range edges {
				src := fmt.Sprintf(format, x, y)
				got, want := outcome(src, nil), "division by zero"
				if y != 0 || strings.ContainsAny(format, "+-*") {
					if want = "overflows an int"; oracle(new(big.Int), big.NewInt(x), big.NewInt(y)).IsInt64() {
						want = oracle(new(big.Int), big.NewInt(x), big.NewInt(y)).String()
					}
				}
				if got != want && (want[0] <= '9' || !strings.HasSuffix(got, want)) {
					t.Errorf("%s gave %s, want %s", src, got, want)
				}
			}
		}
	}
}

func TestHostFunctions(t *testing.T) {
	refusal := &MissingError{Name: "the host's own"}
	var received []any
	vars := variables{"n": valueOf(t, 1)}
	hosts := map[string]Func{
		"put": {1, func(args []any) (coerce.Value, error) {
			received, vars["n"] = args, valueOf(t, 2)
			return coerce.Value{}, nil
		}},
		"names": {0, func([]any) (coerce.Value, error) { return coerce.Of([]string{"a"}) }},
		"fail":  {0, func([]any) (coerce.Value, error) { return coerce.Value{}, refusal }},
	}
	run := func(src string) (coerce.Value, error) {
		f, err := ParseWith(src, hosts)
		if err != nil {
			return coerce.Value{}, err
		}
		return f.Eval(vars.get)
	}
	if v, err := run(`[$n, put(0) ?? 5, $n]`); v.String() != "[1, 5, 2]" {
		t.Errorf("a read after a host's write gave %v, %v", v, err)
	}
	for src, want := range map[string]any{
		`put(nil)`:                nil,
		`put(len(names()) + 1)`:   int64(2),
		`put([1, "a", [2.5]])`:    []any{int64(1), "a", []any{2.5}},
		`put({a: nil, b: false})`: map[string]any{"a": nil, "b": false},
	} {
		if v, err := run(src); !v.IsZero() || err != nil || !reflect.DeepEqual(received, []any{want}) {
			t.Errorf("%s passed %#v and gave %v, %v", src, received, v, err)
		}
	}
	for _, src := range []string{`fail()`, `1 + fail()`, `fail() ?? 0`, `toMap(["a"], put(fail()))`} {
		if _, err := run(src); reflect.ValueOf(err) != reflect.ValueOf(refusal) {
			t.Errorf("%s gave %#v, not the host's error", src, err)
		}
	}
	for src, want := range map[string]string{
		`names(1)`:   "names takes 0 arguments, not 1",
		`put(1) * 2`: "* needs a number, not nothing",
	} {
		if _, err := run(src); err == nil || err.Error() != want {
			t.Errorf("%s gave %v, want %s", src, err, want)
		}
	}
}

func TestLimits(t *testing.T) {
	nest := func(n int, before, core, after string) string {
		return strings.Repeat(before, n) + core + strings.Repeat(after, n)
	}
	ids := make([]string, 1000)
	for i := range ids {
		ids[i] = fmt.Sprint("item_id_", i)
	}
	vars := variables{"ids": valueOf(t, ids), "s": valueOf(t, strings.Repeat("a", 1<<20))}
	for _, c := range [][2]string{
		{nest(1000, "(", "1", ")"), "1"},
		{nest(999, "", "1", "+1"), "1000"},
		{`len(filter($ids, # in $ids))`, "1000"},
		{" \n", "refused: the formula is empty"},
		{nest(1001, "(", "1", ")"), "refused: " + tooDeep},
		{nest(1000, "", "1", "+1"), "refused: " + tooDeep},
		{nest(50_000, "- ", "1", ""), "refused: " + tooDeep},
		{nest(maxSource, " ", "1", ""), "refused: " + tooLong},
		{nest(60, "map(", "[1]", ", [#, #])"), "error: " + tooMuchRun},
		{`all($ids, all($ids, all($ids, true))) ?? true`, "error: " + tooMuchRun},
		{`map($ids, $s)`, "error: " + tooMuchRun},
		{`replace($s, "a", $s)`, "error: " + tooMuchRun},
		{`join($ids, $s)`, "error: " + tooMuchRun},
		{`rename(map($ids, "a"), {a: $s})`, "error: " + tooMuchRun},
	} {
		if got := outcome(c[0], vars); got != c[1] {
			t.Errorf("%.60s gave %.80s, want %s", c[0], got, c[1])
		}
	}
}

// A dearer operation could push a released step past the limit on work.
func TestStepCounts(t *testing.T) {
	vars := variables{"bag": valueOf(t, map[string]int{"a long item id": 1, "b": 2})}
	for src, want := range map[string]int64{
		`1 + 2`:                              3,
		`$bag["b"] ?? len($bag)`:             6,
		`rename($bag, {b: "c"}, "sum")`:      13,
		`filter(keys($bag), # in ["b"])`:     23,
		`mapKeys(map($bag, # * 2), # + "s")`: 26,
	} {
		f := mustParse(t, src)
		e := evaluation{get: vars.get, variables: make([]variable, len(f.inputs))}
		if _, err := e.eval(f.root); err != nil || e.steps != want {
			t.Errorf("%s took %d steps with error %v, want %d", src, e.steps, err, want)
		}
	}
}

func BenchmarkEval(b *testing.B) {
	vars := variables{"gold": valueOf(b, 1234), "bag": valueOf(b, map[string]int{"herb": 2, "weed": 3, "ore": 1})}
	for name, src := range map[string]string{"units": `$gold * 100`, "rename": `rename($bag, {weed: "herb"}, "sum")`} {
		f := mustParse(b, src)
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				if _, err := f.Eval(vars.get); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
