# Whether the line is for this command. With none named, it is collect's, or cluster's.
function __unspool_is
    set -l words (commandline -opc)
    if contains -- "$words[2]" $__unspool_commands
        test $words[2] = $argv[1]
    else if string match -q -- '*-analyze' $words[1]
        test $argv[1] = cluster
    else
        test $argv[1] = collect
    end
end

function __unspool_is_first
    test (count (commandline -opc)) = 1
end

complete -c unspool-analyze -w unspool
