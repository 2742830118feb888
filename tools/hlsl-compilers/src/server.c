// A Windows program that serves compilation requests on its standard streams until the input ends.
//
// A field is a little-endian 32-bit length followed by that many bytes.
// Request:  compiler ("dxc", or the name of an FXC library), source, profile, entry point, options
// Response: status ("ok" or "error"), messages, object code, listing
//
// FXC's options are its D3DCOMPILE flags in decimal. DXC's are its arguments, each terminated by a null byte.

#define COBJMACROS
#include <d3dcompiler.h>
#include <fcntl.h>
#include <io.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    char *bytes;
    uint32_t length;
} Field;

typedef struct {
    Field compiler, source, profile, entry_point, options;
} Request;

// DXC's IDxcBlob has the same virtual table as ID3DBlob.
typedef struct {
    HRESULT status;
    ID3DBlob *messages, *object_code, *listing;
} Response;

// MinGW has no dxcapi.h. These are the leading methods of IDxcResult and IDxcCompiler3.
typedef struct {
    const void *bytes;
    SIZE_T length;
    UINT code_page;
} DxcBuffer;

typedef struct DxcResult {
    const struct {
        IUnknownVtbl unknown;
        HRESULT (*GetStatus)(struct DxcResult *, HRESULT *);
        HRESULT (*GetResult)(struct DxcResult *, ID3DBlob **);
        HRESULT (*GetErrorBuffer)(struct DxcResult *, ID3DBlob **);
    } *methods;
} DxcResult;

typedef struct DxcCompiler {
    const struct {
        IUnknownVtbl unknown;
        HRESULT (*Compile)(struct DxcCompiler *, const DxcBuffer *, WCHAR **, UINT32, void *, REFIID, DxcResult **);
        HRESULT (*Disassemble)(struct DxcCompiler *, const DxcBuffer *, REFIID, DxcResult **);
    } *methods;
} DxcCompiler;

enum { EXIT_BAD_REQUEST = 2, EXIT_MISSING_LIBRARY = 3, EXIT_CRASH = 4, MAX_ARGUMENTS = 256 };

static FARPROC load_function(const char *library, const char *name) {
    HMODULE module = LoadLibraryA(library);
    FARPROC function = module ? GetProcAddress(module, name) : NULL;
    if (!function) ExitProcess(EXIT_MISSING_LIBRARY);
    return function;
}

static GUID parse_guid(const WCHAR *text) {
    GUID guid;
    IIDFromString(text, &guid);
    return guid;
}

static void release_object(void *object) {
    if (object) IUnknown_Release((IUnknown *)object);
}

static Response compile_with_fxc(const Request *request) {
    pD3DCompile compile = (pD3DCompile)load_function(request->compiler.bytes, "D3DCompile");
    pD3DDisassemble disassemble = (pD3DDisassemble)load_function(request->compiler.bytes, "D3DDisassemble");
    Response response = {0};
    response.status =
        compile(request->source.bytes, request->source.length, "shader.hlsl", NULL, NULL, request->entry_point.bytes,
                request->profile.bytes, atoi(request->options.bytes), 0, &response.object_code, &response.messages);
    if (SUCCEEDED(response.status)) {
        ID3DBlob *code = response.object_code;
        disassemble(ID3D10Blob_GetBufferPointer(code), ID3D10Blob_GetBufferSize(code), 0, NULL, &response.listing);
    }
    return response;
}

static WCHAR *convert_to_utf16(const char *text) {
    int length = MultiByteToWideChar(CP_UTF8, 0, text, -1, NULL, 0);
    WCHAR *converted = calloc(length, sizeof(WCHAR));
    MultiByteToWideChar(CP_UTF8, 0, text, -1, converted, length);
    return converted;
}

static Response compile_with_dxc(const Request *request) {
    static DxcCompiler *compiler;
    if (!compiler) {
        GUID class_id = parse_guid(L"{73e22d93-e6ce-47f3-b5bf-f0664f39c1b0}");
        GUID interface_id = parse_guid(L"{228b4687-5a6a-4730-900c-9702b2203f54}");
        typedef HRESULT (*CreateInstance)(REFCLSID, REFIID, DxcCompiler **);
        CreateInstance create_instance = (CreateInstance)load_function("dxcompiler.dll", "DxcCreateInstance");
        if (FAILED(create_instance(&class_id, &interface_id, &compiler))) ExitProcess(EXIT_MISSING_LIBRARY);
    }

    WCHAR *arguments[MAX_ARGUMENTS] = {convert_to_utf16("-T"), convert_to_utf16(request->profile.bytes),
                                       convert_to_utf16("-E"), convert_to_utf16(request->entry_point.bytes)};
    UINT32 argument_count = 4;
    const char *end = request->options.bytes + request->options.length;
    for (const char *argument = request->options.bytes; argument < end; argument += strlen(argument) + 1) {
        if (argument_count == MAX_ARGUMENTS) ExitProcess(EXIT_BAD_REQUEST);
        arguments[argument_count++] = convert_to_utf16(argument);
    }

    GUID result_id = parse_guid(L"{58346cda-dde7-4497-9461-6f87af5e0659}");
    DxcBuffer source = {request->source.bytes, request->source.length, CP_UTF8};
    DxcResult *compiled = NULL, *disassembled = NULL;
    Response response = {0};
    response.status = compiler->methods->Compile(compiler, &source, arguments, argument_count, NULL, &result_id, &compiled);
    if (SUCCEEDED(response.status)) {
        compiled->methods->GetStatus(compiled, &response.status);
        compiled->methods->GetErrorBuffer(compiled, &response.messages);
    }
    if (SUCCEEDED(response.status)) compiled->methods->GetResult(compiled, &response.object_code);
    if (response.object_code) {
        ID3DBlob *blob = response.object_code;
        DxcBuffer code = {ID3D10Blob_GetBufferPointer(blob), ID3D10Blob_GetBufferSize(blob), 0};
        // Only a DXIL container has a listing; SPIR-V has none.
        BOOL is_container = code.length >= 4 && memcmp(code.bytes, "DXBC", 4) == 0;
        if (is_container && SUCCEEDED(compiler->methods->Disassemble(compiler, &code, &result_id, &disassembled))) {
            disassembled->methods->GetResult(disassembled, &response.listing);
        }
    }
    release_object(compiled);
    release_object(disassembled);
    while (argument_count > 0) free(arguments[--argument_count]);
    return response;
}

// Appends a null byte, so that a field is also a C string.
static Field read_field(void) {
    Field field;
    if (fread(&field.length, sizeof field.length, 1, stdin) != 1) ExitProcess(EXIT_SUCCESS);
    field.bytes = calloc((size_t)field.length + 1, 1);
    if (!field.bytes || fread(field.bytes, 1, field.length, stdin) != field.length) ExitProcess(EXIT_BAD_REQUEST);
    return field;
}

static void write_field(const void *bytes, uint32_t length) {
    fwrite(&length, sizeof length, 1, stdout);
    if (length > 0) fwrite(bytes, 1, length, stdout);
}

static void write_and_release_blob(ID3DBlob *blob) {
    write_field(blob ? ID3D10Blob_GetBufferPointer(blob) : NULL, blob ? ID3D10Blob_GetBufferSize(blob) : 0);
    release_object(blob);
}

// Without this filter, Wine starts its debugger and the process never exits.
static LONG WINAPI exit_on_crash(EXCEPTION_POINTERS *exception) {
    (void)exception;
    TerminateProcess(GetCurrentProcess(), EXIT_CRASH);
    return EXCEPTION_EXECUTE_HANDLER;
}

int main(void) {
    SetUnhandledExceptionFilter(exit_on_crash);
    _setmode(_fileno(stdin), _O_BINARY);
    _setmode(_fileno(stdout), _O_BINARY);
    for (;;) {
        Request request;
        Field *fields[] = {&request.compiler, &request.source, &request.profile, &request.entry_point, &request.options};
        for (size_t index = 0; index < ARRAYSIZE(fields); index++) *fields[index] = read_field();

        BOOL is_dxc = strcmp(request.compiler.bytes, "dxc") == 0;
        Response response = is_dxc ? compile_with_dxc(&request) : compile_with_fxc(&request);
        const char *status = SUCCEEDED(response.status) ? "ok" : "error";
        write_field(status, strlen(status));
        write_and_release_blob(response.messages);
        write_and_release_blob(response.object_code);
        write_and_release_blob(response.listing);
        fflush(stdout);
        for (size_t index = 0; index < ARRAYSIZE(fields); index++) free(fields[index]->bytes);
    }
}
