/* Stands in for cc.exe and rustc.exe under Wine, and hands its command line to the script
 * `compiler`. Wine can start a Linux program but not wait for it, so the answer comes in files. */
#include <stdio.h>
#include <windows.h>

int wmain(void) {
    static wchar_t answer[1024], messages[1024], command[32768];
    swprintf(answer, 1024, L"%ls/compiler-%lu-%lu", _wgetenv(L"COMPILER_FOLDER"),
             GetCurrentProcessId(), GetTickCount());
    swprintf(messages, 1024, L"%ls.messages", answer);
    swprintf(command, 32768, L"bash \"%ls\" \"%ls\" %ls", _wgetenv(L"COMPILER_SCRIPT"), answer,
             GetCommandLineW());
    STARTUPINFOW startup = {sizeof startup};
    PROCESS_INFORMATION child;
    if (!CreateProcessW(L"Z:\\bin\\bash", command, NULL, NULL, 0, 0, NULL, NULL, &startup, &child))
        return 127;

    FILE *file;
    for (int tries = 0; !(file = _wfopen(answer, L"rb")); Sleep(20))
        if (++tries > 15000) return 124;
    int status = 1;
    fscanf(file, "%d", &status);
    fclose(file);
    file = _wfopen(messages, L"rb");
    for (int byte; (byte = getc(file)) != EOF;) putc(byte, stderr);
    fclose(file);
    _wremove(answer);
    _wremove(messages);
    return status;
}
