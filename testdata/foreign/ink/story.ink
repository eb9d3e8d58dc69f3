// The story whose saves are beside this file. make.mjs plays it with inkjs.
LIST Kit = rope, lamp, chalk
VAR hero = "Wren"
VAR coins = 0
VAR depth = 0.5
VAR wet = false
VAR carried = ()
VAR exit = -> bank
VAR untouched = 7

~ hero = "^Ash"
~ coins = 12
~ depth = 2.0
~ wet = true
~ carried = (chalk, rope)
~ exit = -> cave
The marsh is quiet.
* [Wade on]
    ~ depth = 2.25
    ~ carried = ()
    -> cave

=== bank
You turn back.
-> END

=== cave
Water drips.
-> END
