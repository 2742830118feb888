// Stands in for ReShade's header of this name: the macros that choose a uniform's control.
#define RESHADE_VERSION(major, minor, build) (10000 * (major) + 100 * (minor) + (build))
#define SUPPORTED_VERSION(major, minor, build) (__RESHADE__ >= RESHADE_VERSION(major, minor, build))
// Each control also has a name for each type, from _BOOL1 to _FLOAT4, which the preprocessor defines.
#define __UNIFORM_INPUT_ANY ui_type = "input";
#define __UNIFORM_SLIDER_ANY ui_type = "slider";
#define __UNIFORM_DRAG_ANY ui_type = "drag";
#define __UNIFORM_COMBO_ANY ui_type = "combo";
#define __UNIFORM_LIST_ANY ui_type = "list";
#define __UNIFORM_RADIO_ANY ui_type = "radio";
#define __UNIFORM_COLOR_ANY ui_type = "color";
