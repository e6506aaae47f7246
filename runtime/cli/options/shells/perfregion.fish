# Completion for perfregion, which works out the offer itself.
function __perfregion_offer
    set -l words (commandline -opc)
    set -l current (commandline -ct)
    set -l lines ($words[1] complete $words[2..] "$current" 2>/dev/null)
    or return
    echo $lines[1] | read -l kind number
    if test $kind = program
        set -e words[1..$number]
        complete -C (string join ' ' -- (string escape -- $words) "$current")
        return
    end
    set -l kept (string sub -l $number -- "$current")
    set -l rest (string sub -s (math $number + 1) -- "$current")
    set -l offers $lines[2..]
    switch $kind
        case files
            set offers (__fish_complete_path "$rest")
        case directories
            set offers (__fish_complete_directories "$rest")
        case pids
            set offers (__fish_complete_pids)
    end
    string join \n -- "$kept"$offers
end

complete -c perfregion -f -a '(__perfregion_offer)'
