# Completion for fish. The candidates come from souk itself.

function __souk_candidates
    set -l words (commandline --current-process --tokenize --cut-at-cursor)
    set -l typed (commandline --current-token --cut-at-cursor)
    set -l lines ($words[1] --complete $words[2..] "$typed" 2>/dev/null)
    string join -- \n $lines[2..]
    switch "$lines[1]"
        case files
            set -l option (string match --regex -- '^--[^=]*=' "$typed")
            printf '%s\n' "$option"(__fish_complete_path (string replace -- "$option" '' "$typed"))
        case programs
            __fish_complete_command
    end
end

complete --command souk --no-files --arguments '(__souk_candidates)'
