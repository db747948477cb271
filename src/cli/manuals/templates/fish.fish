# Completes strobo's arguments.

# Sets the caller's `path` of subcommands, the `positionals` before the cursor, and `takes_options`.
function __strobo_walk --no-scope-shadowing
    set -l valued
    set -l optional
    set -l subcommands
    set -l runs_command
    set -l previous ''
    set path strobo
    set takes_options yes
    __shape_of_$path
    for word in (commandline -opc)[2..-1]
        if test -z "$takes_options"
            set -a positionals $word
        else if contains -- $previous $valued
            set word ''
        else if test "$word" = --
            set takes_options
        else if string match -qr -- '^-.' $word; or contains -- $previous $optional
            # An option, or its value.
        else if contains -- $word $subcommands
            set path {$path}_$word
            set positionals
            __shape_of_$path
        else
            set -a positionals $word
            test -n "$runs_command"; and set takes_options
        end
        set previous $word
    end
end

function __strobo_takes_options --argument-names wanted
    set -l path
    set -l positionals
    set -l takes_options
    __strobo_walk
    test $path = $wanted -a -n "$takes_options"
end

function __strobo_is_at --argument-names wanted comparison position
    set -l path
    set -l positionals
    set -l takes_options
    __strobo_walk
    test $path = $wanted; and test (count $positionals) $comparison $position
end

function __strobo_offer_command
    set -l path
    set -l positionals
    set -l takes_options
    __strobo_walk
    set -l current (commandline -ct)
    test -n "$takes_options"; and string match -q -- '-*' "$current"; and return
    complete -C (string join -- ' ' (string escape -- $positionals) "$current")
end

function __strobo_offer_list
    set -l before (commandline -ct | string replace -r -- '^--[^=]*=' '' | string match -r -- '.*,')
    printf '%s\n' "$before"$argv
end

complete -c strobo -f
@FISH_RULES@
